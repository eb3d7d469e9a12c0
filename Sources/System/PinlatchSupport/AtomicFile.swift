import FoundationEssentials
import Glibc

/// A file that is replaced whole or not at all: a draft is written beside it, synced, and renamed over it.
///
/// It serves once. Nothing is created before `replace`, and no draft outlasts that call.
package final class AtomicFile: Sendable {
    private enum Stage {
        case unused
        case drafting
        case over
    }

    private let path: String
    /// A link stays, and the file that it names is replaced.
    private let target: URL
    private let draft: String
    private let mode: mode_t?
    private let queue: BlockingQueue = .init()
    private let stage: Locked<Stage> = .init(.unused)
    /// Used only on `queue`, so it is never closed under a write.
    private let descriptor: Locked<Int32> = .init(-1)

    /// Checks the place, so that a mistake shows before any work is done. With no `mode`, an existing file keeps its
    /// own, and a new one follows the umask.
    package init(_ path: String, mode: mode_t? = nil) throws(UnwritableFile) {
        guard !path.isEmpty, !path.utf8.contains(0) else {
            throw UnwritableFile(path: path, code: EINVAL, reason: "it is not a valid path")
        }
        guard !path.hasSuffix("/") else { throw UnwritableFile(path: path, code: EISDIR) }
        let existing: stat? = .of(path)
        if let existing {
            guard !existing.isA(S_IFDIR) else { throw UnwritableFile(path: path, code: EISDIR) }
            guard existing.isA(S_IFREG) else {
                throw UnwritableFile(path: path, code: EINVAL, reason: "it is not a regular file")
            }
            guard mode != nil || access(path, W_OK) == 0 else { throw UnwritableFile(path: path, code: errno) }
        } else if errno != ENOENT {
            throw UnwritableFile(path: path, code: errno)
        }
        let target = URL(filePath: path).absoluteURL.resolvingSymlinksInPath()
        let folder: URL = target.deletingLastPathComponent()
        guard access(folder.path, W_OK | X_OK) == 0 else { throw UnwritableFile(path: path, code: errno) }
        self.path = path
        self.target = target
        self.mode = mode ?? existing.map { $0.st_mode & 0o777 }
        draft = folder.appending(path: ".\(UUID().uuidString).part").path
    }

    package func replace(with data: Data) async throws {
        try await replace { write in try await write(data) }
    }

    /// Replaces the file with all that `fill` writes. If this throws, the file is as it was.
    package func replace(_ fill: (_ write: (Data) async throws -> Void) async throws -> Void) async throws {
        // Closing a large deleted file is slow, so nobody waits for it.
        defer { queue.enqueue { self.closeDraft() } }
        do {
            try await queue.run { try self.openDraft() }
            try await fill { data in try await queue.run { try self.append(data) } }
            try await queue.run { try self.syncDraft() }
            try await queue.runToEnd { try self.renameDraft() }
        } catch {
            // Not on `queue`, where a slow write or sync may be ahead.
            try await BlockingQueue().runToEnd { self.abandon() }
            throw error
        }
        // The file is in place by now, so neither a failure nor a cancellation here undoes it.
        try? await queue.run { self.target.syncFolder() }
    }

    /// Removes the draft, and keeps one from being made or renamed. Any thread may call it at any time.
    package func abandon() {
        stage.withLock {
            if $0 == .drafting { unlink(draft) }
            $0 = .over
        }
    }

    private func openDraft() throws {
        try stage.withLock { stage in
            guard stage == .unused else { throw failure(ECANCELED) }
            let opened: Int32 = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode ?? 0o666)
            guard opened >= 0 else { throw failure(errno) }
            descriptor.withLock { $0 = opened }
            stage = .drafting
        }
    }

    private func append(_ data: Data) throws {
        if let code = data.write(toDescriptor: descriptor.current) { throw failure(code) }
    }

    private func syncDraft() throws {
        // The umask may have taken bits from the mode.
        if let mode, fchmod(descriptor.current, mode) != 0 { throw failure(errno) }
        guard fsync(descriptor.current) == 0 else { throw failure(errno) }
        closeDraft()
    }

    private func renameDraft() throws {
        try stage.withLock { stage in
            guard stage == .drafting else { throw failure(ECANCELED) }
            guard rename(draft, target.path) == 0 else { throw failure(errno) }
            stage = .over
        }
    }

    private func closeDraft() {
        descriptor.withLock {
            if $0 >= 0 { close($0) }
            $0 = -1
        }
    }

    private func failure(_ code: Int32) -> UnwritableFile { UnwritableFile(path: path, code: code) }
}
