import FoundationEssentials
import PinlatchSupport

/// Runs one statement for many callers. Those who ask while it is busy go together, in one round trip and one commit.
///
/// The statement must lock no row but the one that its first argument names. Each batch is sorted by that, so none can
/// deadlock with another. An error fails the whole batch.
package final class StatementBatches: Sendable {
    private struct Request {
        let arguments: [SQLValue]
        let deadline: ContinuousClock.Instant
        let handover: Handover<Result<[[SQLValue]], any Error>>
    }

    private struct State {
        var waiting: [Request] = []
        /// Whether the pool has been asked for a connection, and has not yet given it.
        var hasAsked: Bool = false
        var running: Int = 0
    }

    private static let sizeLimit: Int = 256
    /// A second batch can gather and go while the first waits for the disk.
    private static let runningLimit: Int = 2

    private let sql: String
    private let pool: PostgreSQLPool
    private let state: Locked<State> = .init(State())

    package init(of sql: String, in pool: PostgreSQLPool) {
        self.sql = sql
        self.pool = pool
    }

    /// As a call of the pool's, it is never repeated, and once asked for is not cancelled.
    package func run(_ arguments: [SQLValue]) async throws -> [[SQLValue]] {
        try Task.checkCancellation()
        return try await Handover.wait { handover in
            let request = Request(arguments: arguments, deadline: .now + pool.timeLimit, handover: handover)
            update { $0.waiting.append(request) }
        }.get()
    }

    /// Asks for a connection if the change leaves work for one.
    @discardableResult
    private func update<Value>(_ change: (inout State) -> Value) -> Value {
        var deadline: ContinuousClock.Instant?
        defer { if let deadline { pool.start(by: deadline, serve) } }
        return state.withLock { state in
            let value: Value = change(&state)
            if !state.hasAsked, state.running < Self.runningLimit { deadline = state.waiting.first?.deadline }
            state.hasAsked = state.hasAsked || deadline != nil
            return value
        }
    }

    @Sendable private func serve(_ connection: Result<PostgreSQLConnection, any Error>) {
        let batch: [Request] = update { state in
            // The time that ran out was the first one's.
            let isLate: Bool = state.waiting.first.map { $0.deadline <= .now } ?? false
            let taken = Array(state.waiting.prefix(Self.sizeLimit).prefix { !isLate || $0.deadline <= .now })
            state.waiting.removeFirst(taken.count)
            state.hasAsked = false
            state.running += 1
            return taken
        }
        let sorted: [Request] = batch.map { ($0.arguments.first?.bytes ?? [], $0) }
            .sorted { $0.0.lexicographicallyPrecedes($1.0) }.map(\.1)
        let results = Result { try connection.get().run(sql, each: sorted.map(\.arguments)) }
        update { $0.running -= 1 }
        for (index, request) in sorted.enumerated() { request.handover.resume(returning: results.map { $0[index] }) }
    }
}

extension SQLValue {
    /// As `bigint`, `float8` or `bytea` is sent.
    var bytes: [UInt8] {
        switch self {
        case .null: []
        case .integer(let number): withUnsafeBytes(of: number.bigEndian, Array.init)
        case .real(let number): withUnsafeBytes(of: number.bitPattern.bigEndian, Array.init)
        case .text(let text): Array(text.utf8)
        case .blob(let data): Array(data)
        }
    }
}
