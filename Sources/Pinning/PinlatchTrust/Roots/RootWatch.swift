import FoundationEssentials
import Glibc
import PinlatchSupport

/// Notices when a file or folder that roots were read from has changed.
final class RootWatch: Sendable {
    /// The roots as they were at one time.
    struct Edition: Sendable {
        fileprivate let watch: RootWatch
        fileprivate let number: Int

        /// Asks the file system at most once in the watch's interval, so it may be called for each request.
        var isCurrent: Bool { watch.number(lookingIfOlderThan: watch.interval) == number }
    }

    private struct State {
        var stamps: [String: [Int]] = [:]
        var number: Int = 0
        var lastLook: ContinuousClock.Instant = .now
    }

    private let interval: Duration
    private let state: Locked<State> = .init(State())

    init(interval: Duration) {
        self.interval = interval
    }

    /// Asks the file system now.
    func look() -> Edition { Edition(watch: self, number: number(lookingIfOlderThan: .zero)) }

    /// Watches a path from now on. Call it before reading there, so that a change in between is not missed.
    func add(_ path: String) {
        state.withLock { if $0.stamps[path] == nil { $0.stamps[path] = Self.stamp(of: path) } }
    }

    /// Goes up with each change that a look has found.
    var number: Int { state.withLock { $0.number } }

    private func number(lookingIfOlderThan age: Duration) -> Int {
        state.withLock { state in
            let now = ContinuousClock.now
            guard now - state.lastLook >= age else { return state.number }
            state.lastLook = now
            for (path, old) in state.stamps {
                let new = Self.stamp(of: path)
                guard new != old else { continue }
                state.stamps[path] = new
                state.number += 1
            }
            return state.number
        }
    }

    /// Follows links. The time is that of the inode's last change, which no program can set back.
    private static func stamp(of path: String) -> [Int] {
        var status = stat()
        guard stat(path, &status) == 0 else { return [] }
        return [
            Int(truncatingIfNeeded: status.st_dev), Int(truncatingIfNeeded: status.st_ino), Int(status.st_size),
            status.st_ctim.tv_sec, status.st_ctim.tv_nsec,
        ]
    }
}
