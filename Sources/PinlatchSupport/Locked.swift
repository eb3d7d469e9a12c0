import Foundation

/// A value behind a lock.
///
/// Not `Synchronization.Mutex`: that hands over through the kernel, where the thread sanitizer can't follow.
/// `@unchecked Sendable`: `lock` guards `value`.
package final class Locked<Value>: @unchecked Sendable {
    private let lock: NSLock = NSLock()
    private var value: Value

    package init(_ value: Value) {
        self.value = value
    }

    package func withLock<Result, Failure>(_ body: (inout Value) throws(Failure) -> Result) throws(Failure) -> Result {
        lock.lock()
        defer { lock.unlock() }
        return try body(&value)
    }

    /// A copy of the value as it is now.
    package var current: Value { withLock { $0 } }
}
