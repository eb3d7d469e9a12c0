import Foundation
import PinlatchSupport
import PinlatchTesting

/// A program and its children, in a process group of their own.
///
/// Not Foundation's `Process`, which can't make a group, and leaves its child running if the tests crash.
final class ProcessGroup: Sendable {
    let id: pid_t
    /// Our end of a socket pair. The group is killed when it closes, however this process ends.
    private let lifeline: Int32
    private let exitStatus: Locked<Int?> = .init(nil)

    /// `files` are opened as descriptors 0 to 2.
    init(_ command: [String], environment: [String: String], folder: String, files: [Int32: String]) throws {
        var ends: [Int32] = [-1, -1]
        guard socketpair(AF_UNIX, Int32(SOCK_STREAM.rawValue | SOCK_CLOEXEC.rawValue), 0, &ends) == 0 else {
            throw TestKitError("can't make a socket pair: \(String(errno: errno))")
        }
        defer { close(ends[1]) }
        do {
            id = try Self.spawn(
                ["/bin/sh", "-c", Self.launcher, folder] + command, environment: environment, files: files,
                peer: ends[1])
        } catch {
            close(ends[0])
            throw error
        }
        lifeline = ends[0]
        Thread.detachNewThread { [id, exitStatus] in Self.reap(id, into: exitStatus) }
    }

    deinit {
        kill()
        close(lifeline)
    }

    var status: Int? { exitStatus.current }

    func kill() {
        exitStatus.withLock { if $0 == nil { _ = Glibc.kill(-id, SIGKILL) } }
    }

    func signal(_ number: Int32) {
        exitStatus.withLock { if $0 == nil { _ = Glibc.kill(id, number) } }
    }

    /// The watcher reads descriptor 3 to its end, then kills the group. The program keeps the shell's process id.
    private static let launcher: String = """
        (read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 &
        cd "$0" && exec "$@" 3<&-
        """

    /// The leader is collected only under the lock, so its id is never signalled once another process could have it.
    private static func reap(_ id: pid_t, into exitStatus: Locked<Int?>) {
        var info = siginfo_t()
        while waitid(P_PID, id_t(id), &info, WEXITED | WNOWAIT) < 0, errno == EINTR {}
        exitStatus.withLock { status in
            var raw: Int32 = 0
            Glibc.kill(-id, SIGKILL)
            guard waitpid(id, &raw, 0) == id else {
                status = -1
                return
            }
            status = Int(raw & 0x7f == 0 ? raw >> 8 & 0xff : 128 + raw & 0x7f)
        }
    }

    private typealias CloseFrom = @convention(c) (UnsafeMutablePointer<posix_spawn_file_actions_t>, Int32) -> Int32

    /// A GNU extension, which Swift does not import.
    private static var closeFrom: CloseFrom? {
        dlsym(nil, "posix_spawn_file_actions_addclosefrom_np").map { unsafeBitCast($0, to: CloseFrom.self) }
    }

    private static func spawn(
        _ command: [String], environment: [String: String], files: [Int32: String], peer: Int32
    ) throws -> pid_t {
        var actions = posix_spawn_file_actions_t()
        posix_spawn_file_actions_init(&actions)
        defer { posix_spawn_file_actions_destroy(&actions) }
        posix_spawn_file_actions_adddup2(&actions, peer, 3)
        // tpm2-tss opens its sockets without close-on-exec, and swtpm serves nobody else while a child holds one.
        _ = closeFrom?(&actions, 4)
        for (descriptor, path) in files {
            posix_spawn_file_actions_addopen(&actions, descriptor, path, descriptor == 0 ? O_RDONLY : O_WRONLY, 0)
        }

        var attributes = posix_spawnattr_t()
        posix_spawnattr_init(&attributes)
        defer { posix_spawnattr_destroy(&attributes) }
        // A child would inherit the signals that Dispatch blocks on its threads.
        var signals = sigset_t()
        sigemptyset(&signals)
        posix_spawnattr_setsigmask(&attributes, &signals)
        sigfillset(&signals)
        posix_spawnattr_setsigdefault(&attributes, &signals)
        posix_spawnattr_setflags(
            &attributes, Int16(POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF))

        let arguments: [UnsafeMutablePointer<CChar>?] = command.map { strdup($0) }
        let variables: [UnsafeMutablePointer<CChar>?] = environment.map { strdup("\($0.key)=\($0.value)") }
        defer { for string in arguments + variables { free(string) } }
        var id: pid_t = 0
        let code: Int32 = posix_spawn(&id, "/bin/sh", &actions, &attributes, arguments + [nil], variables + [nil])
        guard code == 0 else { throw TestKitError("can't start a shell: \(String(errno: code))") }
        return id
    }
}
