import FoundationEssentials
import Glibc

/// A value behind a lock.
///
/// Not `Synchronization.Mutex`: that hands over through the kernel, where the thread sanitizer can't follow. Not
/// `NSLock`, which makes four allocations. `@unchecked Sendable`: `mutex` guards `value`.
@usableFromInline
package final class Locked<Value>: @unchecked Sendable {
    @usableFromInline let mutex: UnsafeMutablePointer<pthread_mutex_t> = .allocate(capacity: 1)
    @usableFromInline var value: Value

    @inlinable
    package init(_ value: Value) {
        self.value = value
        pthread_mutex_init(mutex, nil)
    }

    deinit {
        pthread_mutex_destroy(mutex)
        mutex.deallocate()
    }

    @inlinable
    package func withLock<Result, Failure>(_ body: (inout Value) throws(Failure) -> Result) throws(Failure) -> Result {
        pthread_mutex_lock(mutex)
        defer { pthread_mutex_unlock(mutex) }
        return try body(&value)
    }

    /// A copy of the value as it is now.
    @inlinable package var current: Value { withLock { $0 } }
}
