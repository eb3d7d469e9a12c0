import Glibc
import PinlatchSupport

/// Connections that are opened as they are needed, and again after they are lost. Each has a thread of its own.
package final class PostgreSQLPool: Sendable {
    package typealias SetUp = @Sendable (PostgreSQLConnection) throws -> Void

    private let calls: Calls
    let timeLimit: Duration

    /// `setUp` sees each new connection first, and refuses it by throwing.
    package init(to server: ConnectionString, size: Int, timeLimit: Duration, setUp: @escaping SetUp) {
        self.timeLimit = timeLimit
        calls = Calls(threadLimit: size) { deadline in
            let connection = try PostgreSQLConnection(to: server, timeLimit: timeLimit)
            connection.deadline = deadline
            try setUp(connection)
            return connection
        }
    }

    deinit { calls.end() }

    /// The time limit counts the wait for a connection. A call is never repeated, and once asked for is not cancelled.
    ///
    /// - Parameters:
    ///   - isLong: Gives each of the call's statements the whole limit.
    ///   - body: The call.
    package func call<Value: Sendable>(
        isLong: Bool = false, _ body: @escaping @Sendable (PostgreSQLConnection) throws -> Value
    ) async throws -> Value {
        try Task.checkCancellation()
        let deadline: ContinuousClock.Instant? = isLong ? nil : .now + timeLimit
        return try await Handover<Result<Value, any Error>>.wait { handover in
            start(by: deadline) { link in handover.resume(returning: Result { try body(link.get()) }) }
        }.get()
    }

    /// Calls `run` once, on a connection's thread.
    func start(
        by deadline: ContinuousClock.Instant?,
        _ run: @escaping @Sendable (Result<PostgreSQLConnection, any Error>) -> Void
    ) {
        calls.add(Call(deadline: deadline, run: run))
    }
}

private struct Call: Sendable {
    let deadline: ContinuousClock.Instant?
    let run: @Sendable (Result<PostgreSQLConnection, any Error>) -> Void
}

/// The calls that wait, and the threads that serve them in order. So none waits past its deadline for an earlier one.
///
/// `@unchecked Sendable`: `monitor` guards the variables.
private final class Calls: @unchecked Sendable {
    private let monitor: Monitor = .init()
    private let threadLimit: Int
    private let connect: @Sendable (ContinuousClock.Instant?) throws -> PostgreSQLConnection
    private var waiting: ArraySlice<Call> = []
    private var threads: Int = 0
    private var idle: Int = 0
    private var hasEnded: Bool = false

    init(threadLimit: Int, connect: @escaping @Sendable (ContinuousClock.Instant?) throws -> PostgreSQLConnection) {
        self.threadLimit = threadLimit
        self.connect = connect
    }

    func add(_ call: Call) {
        let isServed: Bool = monitor.withLock {
            if waiting.count >= idle, threads < threadLimit, startThread(serve) == nil { threads += 1 }
            if threads > 0 { waiting.append(call) }
            return threads > 0
        }
        guard isServed else { return call.run(.failure(PostgreSQLError(.unreachable, "no thread could be started"))) }
        monitor.signal()
    }

    func end() {
        monitor.withLock { hasEnded = true }
        monitor.broadcast()
    }

    @Sendable private func serve() {
        blockSignals([SIGPIPE, SIGINT, SIGTERM, SIGHUP])
        var kept: PostgreSQLConnection?
        while let call = next() {
            call.run(
                Result {
                    guard call.deadline.map({ $0 > .now }) != false else {
                        throw PostgreSQLError(
                            .timedOut, "no connection came free in time; see whether the database is overloaded")
                    }
                    if kept?.isUsable == false { kept = nil }
                    let connection: PostgreSQLConnection = try kept ?? connect(call.deadline)
                    connection.deadline = call.deadline
                    kept = connection
                    return connection
                })
        }
    }

    private func next() -> Call? {
        monitor.withLock {
            idle += 1
            while waiting.isEmpty, !hasEnded { monitor.wait() }
            idle -= 1
            defer { if waiting.isEmpty { waiting = [] } }
            return waiting.popFirst()
        }
    }
}
