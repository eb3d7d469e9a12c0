import CPinlatchFileLocks
import FoundationEssentials
import Glibc
import PinlatchSupport

/// Gives the tasks of all processes that share a database their turns in the order of asking. SQLite's own lock goes to
/// whoever next tries it, so a busy writer could keep another out for good.
///
/// A place in line is a lock on the byte, of an empty file, whose offset is the time of asking. The kernel drops it if
/// its process dies. The file is not the database: closing a descriptor of that would drop SQLite's locks.
final class WaitingLine: Sendable {
    private let path: String
    private let owner: uid_t
    private let patience: Duration
    private let turnstile: Turnstile = .init()

    /// A lane has room for four years of microseconds since the machine started, and then starts again.
    private static let laneSize: Int64 = 1 << 48

    /// A place that is older than `patience` is passed over, since its process may have been stopped. So the line is
    /// only for fairness, and `body` needs a lock of its own.
    init(besideDatabase path: String, owner: uid_t, patience: Duration) {
        self.path = path + "-turns"
        self.owner = owner
        self.patience = patience
    }

    /// Each lane, from 0 to 32,766, is a line of its own between processes.
    func inTurn<Value>(lane: Int, _ body: () async throws -> Value) async throws -> Value {
        try await turnstile.enter()
        defer { turnstile.leave() }
        let descriptor: Int32 = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0o600)
        guard descriptor >= 0 else { throw failure() }
        defer {
            // A child process that is being started has a copy of the descriptor.
            _ = pinlatch_lock_bytes(descriptor, F_UNLCK, 0, 0)
            close(descriptor)
        }
        guard owner == geteuid() || fchown(descriptor, owner, gid_t.max) == 0 else { throw failure() }
        try await wait(inLaneAt: Int64(lane) * Self.laneSize, by: descriptor)
        return try await body()
    }

    private func wait(inLaneAt start: Int64, by descriptor: Int32) async throws {
        var place: Int64 = Self.now
        while pinlatch_lock_bytes(descriptor, F_WRLCK, start + place, 1) != 0 {
            guard errno == EAGAIN, place < Self.laneSize - 1 else { throw failure() }
            place += 1
        }
        while case let oldest = max(0, Self.now - Int64(patience / .microseconds(1))), oldest < place,
            place - oldest < Self.laneSize / 4,
            pinlatch_is_locked(descriptor, start + oldest, place - oldest) != 0
        {
            try await Task.sleep(for: .milliseconds(1))
        }
    }

    private static var now: Int64 {
        var time = timespec()
        clock_gettime(CLOCK_MONOTONIC, &time)
        return (Int64(time.tv_sec) * 1_000_000 + Int64(time.tv_nsec) / 1000) % (laneSize / 2)
    }

    private func failure() -> SQLiteError {
        SQLiteError(.file, path, "can't be used: \(String(errno: errno)); it and its folder must be writable")
    }
}
