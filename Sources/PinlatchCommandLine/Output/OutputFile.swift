import Foundation
import PinlatchSupport

/// A file that is written whole or not at all.
package struct OutputFile: Sendable {
    private let path: String

    /// Checks the place and touches nothing, so that a mistake shows before any work is done.
    package init(_ given: String) throws(CommandFailure) {
        guard !given.isEmpty else { throw CommandFailure("the file name is empty") }
        path = given
        let existing: stat? = existing
        if given.hasSuffix("/") || existing?.isA(S_IFDIR) == true { throw failure(EISDIR) }
        if existing == nil, errno != ENOENT { throw failure(errno) }
        if existing != nil, access(path, W_OK) != 0 { throw failure(errno) }
        if !isStream, access(target.deletingLastPathComponent().path, W_OK | X_OK) != 0 { throw failure(errno) }
    }

    package func write(_ data: Data) throws(CommandFailure) {
        if isStream { return try write(data, to: open(path, O_WRONLY | O_APPEND | O_CLOEXEC), syncing: false) }
        let draft: String = target.deletingLastPathComponent().appending(path: ".\(UUID().uuidString).part").path
        let mode: mode_t? = existing.map { $0.st_mode & 0o777 }
        defer { unlink(draft) }
        try write(data, to: open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode ?? 0o666), syncing: mode != nil)
        guard mode.map({ chmod(draft, $0) }) ?? 0 == 0, rename(draft, target.path) == 0 else { throw failure(errno) }
    }

    private func write(_ data: Data, to descriptor: Int32, syncing: Bool) throws(CommandFailure) {
        guard descriptor >= 0 else { throw failure(errno) }
        var code: Int32? = data.write(toDescriptor: descriptor)
        if code == nil, syncing, fsync(descriptor) != 0 { code = errno }
        if close(descriptor) != 0, code == nil { code = errno }
        if let code { throw failure(code) }
    }

    private var existing: stat? {
        var status: stat = stat()
        return stat(path, &status) == 0 ? status : nil
    }

    /// A device, a pipe or an open descriptor is written to, never replaced.
    private var isStream: Bool {
        existing.map { !$0.isA(S_IFREG) || ["/dev/std", "/dev/fd/", "/proc/"].contains(where: path.hasPrefix) } ?? false
    }

    /// A link stays, and the file that it names is replaced.
    private var target: URL { URL(filePath: path).absoluteURL.resolvingSymlinksInPath() }

    private func failure(_ code: Int32) -> CommandFailure {
        CommandFailure("can't write \(path.printable): \(String(errno: code))")
    }
}

extension stat {
    fileprivate func isA(_ type: mode_t) -> Bool { st_mode & S_IFMT == type }
}
