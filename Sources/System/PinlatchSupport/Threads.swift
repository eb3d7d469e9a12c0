import FoundationEssentials
import Glibc

/// Runs `body` on a new thread that nobody joins. Returns the `errno` value if none could be started.
@discardableResult
package func startThread(_ body: @escaping @Sendable () -> Void) -> Int32? {
    let box = Unmanaged.passRetained(Locked(body))
    var thread = pthread_t()
    let status: Int32 = pthread_create(
        &thread, nil,
        { box in
            box.map { Unmanaged<Locked<@Sendable () -> Void>>.fromOpaque($0).takeRetainedValue() }?.current()
            return nil
        }, box.toOpaque())
    guard status == 0 else {
        box.release()
        return status
    }
    pthread_detach(thread)
    return nil
}

/// Keeps these signals from the calling thread. A write to a closed socket signals the thread that wrote, so this spares
/// the app without touching its handlers.
package func blockSignals(_ numbers: [Int32]) {
    var signals = sigset_t()
    sigemptyset(&signals)
    for number in numbers { sigaddset(&signals, number) }
    pthread_sigmask(SIG_BLOCK, &signals, nil)
}

/// Blocks the calling thread.
package func pauseThread(for time: Duration) {
    var left = timespec(max(time, .zero))
    while nanosleep([left], &left) != 0, errno == EINTR {}
}

/// A lock with a condition, for threads that wait for each other. Tasks use `Locked`, and never wait.
///
/// `@unchecked Sendable`: it holds only the two pthread objects.
package final class Monitor: @unchecked Sendable {
    private let mutex: UnsafeMutablePointer<pthread_mutex_t> = .allocate(capacity: 1)
    private let condition: UnsafeMutablePointer<pthread_cond_t> = .allocate(capacity: 1)

    package init() {
        pthread_mutex_init(mutex, nil)
        pthread_cond_init(condition, nil)
    }

    deinit {
        pthread_cond_destroy(condition)
        pthread_mutex_destroy(mutex)
        condition.deallocate()
        mutex.deallocate()
    }

    package func withLock<Result>(_ body: () throws -> Result) rethrows -> Result {
        pthread_mutex_lock(mutex)
        defer { pthread_mutex_unlock(mutex) }
        return try body()
    }

    /// Does nothing if the lock is not free in time.
    package func ifFree(before deadline: Date, _ body: () -> Void) {
        guard pthread_mutex_timedlock(mutex, [timespec(.seconds(deadline.timeIntervalSince1970))]) == 0 else { return }
        defer { pthread_mutex_unlock(mutex) }
        body()
    }

    /// Call it with the lock held.
    package func wait() { pthread_cond_wait(condition, mutex) }

    /// False if the time ran out.
    package func wait(until deadline: Date) -> Bool {
        pthread_cond_timedwait(condition, mutex, [timespec(.seconds(deadline.timeIntervalSince1970))]) == 0
    }

    package func signal() { pthread_cond_signal(condition) }

    package func broadcast() { pthread_cond_broadcast(condition) }
}

extension timespec {
    fileprivate init(_ time: Duration) {
        self.init(tv_sec: Int(time.components.seconds), tv_nsec: Int(time.components.attoseconds / 1_000_000_000))
    }
}
