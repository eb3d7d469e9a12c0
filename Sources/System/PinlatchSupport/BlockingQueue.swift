import Dispatch
import FoundationEssentials

/// Runs calls that may block, one at a time, away from Swift's cooperative pool.
package struct BlockingQueue: Sendable {
    private let queue: DispatchQueue = .init(label: "Pinlatch.blocking")

    package init() {}

    /// Cancelling throws at once. A call that has begun then runs to its end, and its result is dropped.
    package func run<Value: Sendable>(_ work: @escaping @Sendable () throws -> Value) async throws -> Value {
        let waiter = Locked<Handover<Result<Value, any Error>>?>(nil)
        let settle: @Sendable (Result<Value, any Error>) -> Void = { result in
            waiter.withLock { $0.take() }?.resume(returning: result)
        }
        return try await withTaskCancellationHandler {
            try await Handover.wait { handover in
                waiter.withLock { $0 = handover }
                guard !Task.isCancelled else { return settle(.failure(CancellationError())) }
                queue.async { settle(Result(catching: work)) }
            }.get()
        } onCancel: {
            settle(.failure(CancellationError()))
        }
    }

    /// For a call whose outcome must be known even if the task is cancelled.
    package func runToEnd<Value: Sendable>(_ work: @escaping @Sendable () throws -> Value) async throws -> Value {
        try await Handover<Result<Value, any Error>>.wait { handover in
            queue.async { handover.resume(returning: Result(catching: work)) }
        }.get()
    }

    /// Runs a call after the earlier ones, without waiting for it.
    package func enqueue(_ work: @escaping @Sendable () -> Void) { queue.async(execute: work) }
}
