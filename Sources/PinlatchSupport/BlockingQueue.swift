import Foundation

/// Runs calls that may block, one at a time, away from Swift's cooperative pool.
package struct BlockingQueue: Sendable {
    private let queue: DispatchQueue = DispatchQueue(label: "Pinlatch.blocking")

    package init() {}

    /// Cancelling throws at once. A call that has begun then runs to its end, and its result is dropped.
    package func run<Value: Sendable>(_ work: @escaping @Sendable () throws -> Value) async throws -> Value {
        let waiter: Locked<CheckedContinuation<Value, any Error>?> = Locked(nil)
        let settle: @Sendable (Result<Value, any Error>) -> Void = { result in
            waiter.withLock { $0.take() }?.resume(with: result)
        }
        return try await withTaskCancellationHandler {
            try await withCheckedThrowingContinuation { continuation in
                waiter.withLock { $0 = continuation }
                guard !Task.isCancelled else { return settle(.failure(CancellationError())) }
                queue.async { settle(Result(catching: work)) }
            }
        } onCancel: {
            settle(.failure(CancellationError()))
        }
    }

    /// For a call whose outcome must be known even if the task is cancelled.
    package func runToEnd<Value: Sendable>(_ work: @escaping @Sendable () throws -> Value) async throws -> Value {
        try await withCheckedThrowingContinuation { continuation in
            queue.async { continuation.resume(with: Result(catching: work)) }
        }
    }

    /// Runs a call after the earlier ones, without waiting for it.
    package func enqueue(_ work: @escaping @Sendable () -> Void) { queue.async(execute: work) }
}
