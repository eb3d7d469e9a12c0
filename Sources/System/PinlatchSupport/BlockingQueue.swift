import Dispatch
import FoundationEssentials
import Glibc

/// Runs calls that may block, one at a time, away from Swift's cooperative pool.
package struct BlockingQueue: Sendable {
    /// The app's code may block for good, so each kind of it gets threads of its own.
    package enum Work {
        case own
        case handlers
        case checks
    }

    private let lane: Locked<(jobs: ArraySlice<Workers.Job>, isServed: Bool)> = .init(([], false))

    private let workers: Workers

    package init(for work: Work = .own) {
        workers =
            switch work {
            case .own: .shared
            case .handlers: .forHandlers
            case .checks: .forChecks
            }
    }

    /// Cancelling throws at once. A call that has begun then runs to its end, and any other is dropped.
    package func run<Value: Sendable>(_ work: @escaping @Sendable () throws -> Value) async throws -> Value {
        let waiter = Locked<Handover<Result<Value, any Error>>?>(nil)
        let settle: @Sendable (Result<Value, any Error>) -> Void = { result in
            waiter.withLock { $0.take() }?.resume(returning: result)
        }
        return try await withTaskCancellationHandler {
            try await Handover.wait { handover in
                waiter.withLock { $0 = handover }
                guard !Task.isCancelled else { return settle(.failure(CancellationError())) }
                enqueue { if waiter.current != nil { settle(Result(catching: work)) } }
            }.get()
        } onCancel: {
            settle(.failure(CancellationError()))
        }
    }

    /// For a call whose outcome must be known even if the task is cancelled.
    package func runToEnd<Value: Sendable>(_ work: @escaping @Sendable () throws -> Value) async throws -> Value {
        try await Handover<Result<Value, any Error>>.wait { handover in
            enqueue { handover.resume(returning: Result(catching: work)) }
        }.get()
    }

    package var isBusy: Bool { lane.withLock { $0.isServed } }

    /// Runs a call after the earlier ones, without waiting for it.
    package func enqueue(_ work: @escaping @Sendable () -> Void) {
        let wasServed: Bool = lane.withLock { lane in
            defer { lane.isServed = true }
            lane.jobs.append(work)
            return lane.isServed
        }
        guard !wasServed else { return }
        workers.submit {
            while let job = next() { job() }
        }
    }

    private func next() -> Workers.Job? {
        lane.withLock { lane in
            lane.isServed = !lane.jobs.isEmpty
            if lane.jobs.isEmpty { lane.jobs = [] }
            return lane.jobs.popFirst()
        }
    }
}

/// The threads behind all blocking queues. Dispatch would start one for each busy queue, or else take those of Swift's
/// cooperative pool.
///
/// `@unchecked Sendable`: `monitor` guards the variables.
private final class Workers: @unchecked Sendable {
    typealias Job = @Sendable () -> Void

    static let shared: Workers = .init()
    static let forHandlers: Workers = .init()
    static let forChecks: Workers = .init()
    private static let limit: Int = 32

    private let monitor: Monitor = .init()
    private var jobs: ArraySlice<Job> = []
    private var threads: Int = 0
    private var idle: Int = 0

    func submit(_ job: @escaping Job) {
        let needsThread: Bool = monitor.withLock {
            jobs.append(job)
            monitor.signal()
            guard jobs.count > idle, threads < Self.limit else { return false }
            threads += 1
            return true
        }
        if needsThread, startThread(work) != nil { DispatchQueue.global().async(execute: work) }
    }

    /// A thread ends after a second without work.
    @Sendable private func work() {
        blockSignals([SIGPIPE, SIGXFSZ, SIGINT, SIGTERM, SIGHUP])
        while let job = next() { job() }
    }

    private func next() -> Job? {
        monitor.withLock {
            idle += 1
            while jobs.isEmpty, monitor.wait(until: Date() + 1) {}
            idle -= 1
            if jobs.isEmpty {
                threads -= 1
                jobs = []
            }
            return jobs.popFirst()
        }
    }
}
