/// A continuation whose hand-over the thread sanitizer can see.
///
/// When a plain one is resumed before its task has suspended, the runtime orders the two threads in code that is not
/// instrumented, and each use of the value is reported as a race.
package struct Handover<Value: Sendable>: Sendable {
    private let continuation: CheckedContinuation<Value, Never>
    /// Not of `Void`: an empty value has its object's address, and the sanitizer takes it for the object's header.
    private let fence: Locked<Bool>

    /// Waits until the hand-over that `start` is given has been resumed.
    package static func wait(isolation: isolated (any Actor)? = #isolation, _ start: (Self) -> Void) async -> Value {
        let fence = Locked<Bool>(false)
        defer { fence.withLock { _ in } }
        return await withCheckedContinuation { start(Self(continuation: $0, fence: fence)) }
    }

    /// Call it exactly once.
    package func resume(returning value: Value) {
        fence.withLock { _ in }
        continuation.resume(returning: value)
    }
}
