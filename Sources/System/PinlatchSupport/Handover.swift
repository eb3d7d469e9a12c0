/// A continuation whose hand-over the thread sanitizer can see.
///
/// When a plain one is resumed before its task has suspended, the runtime orders the two threads in code that is not
/// instrumented, and each use of the value is reported as a race.
@usableFromInline
package struct Handover<Value: Sendable>: Sendable {
    @usableFromInline let continuation: UnsafeContinuation<Value, Never>
    /// Not of `Void`: an empty value has its object's address, and the sanitizer takes it for the object's header.
    @usableFromInline let fence: Locked<Bool>

    @inlinable
    init(continuation: UnsafeContinuation<Value, Never>, fence: Locked<Bool>) {
        self.continuation = continuation
        self.fence = fence
    }

    /// Waits until the hand-over that `start` is given has been resumed. Many hand-overs may share a `fence`.
    @inlinable
    package static func wait(
        fence: Locked<Bool> = Locked(false), isolation: isolated (any Actor)? = #isolation, _ start: (Self) -> Void
    ) async -> Value {
        defer { fence.withLock { _ in } }
        return await withUnsafeContinuation { start(Self(continuation: $0, fence: fence)) }
    }

    /// Call it exactly once.
    @inlinable
    package func resume(returning value: sending Value) {
        fence.withLock { _ in }
        continuation.resume(returning: value)
    }
}
