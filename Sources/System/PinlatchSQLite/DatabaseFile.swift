import FoundationEssentials
import Glibc
import PinlatchSupport

/// A database's place in the file system.
struct DatabaseFile {
    let path: String
    private let owner: uid_t

    init(_ path: String, owner: uid_t) {
        // SQLite gives other meanings to names such as `:memory:` and `file:x`.
        self.path = path.hasPrefix("/") ? path : "\(FileManager.default.currentDirectoryPath)/\(path)"
        self.owner = owner
    }

    func checkAccess() throws(SQLiteError) {
        guard let status = stat.of(path) else {
            let code: Int32 = errno
            throw code == ENOENT
                ? SQLiteError(.missing, path, "does not exist")
                : SQLiteError(.file, path, "can't be opened: \(String(errno: code))")
        }
        guard status.isA(S_IFREG) else { throw SQLiteError(.file, path, "is not a regular file") }
        guard status.st_uid == owner else {
            throw SQLiteError(.exposed, path, "belongs to user \(status.st_uid), not \(owner); open it as its owner")
        }
        guard status.st_mode & 0o077 == 0 else {
            let mode = String(status.st_mode & 0o777, radix: 8)
            throw SQLiteError(.exposed, path, "has mode \(mode), which lets others in; run `chmod 600` on it")
        }
    }

    /// A finished draft is linked into place. So no process sees a half-made file, and of two that race, one wins.
    func createIfMissing(as format: SQLiteFormat) throws(SQLiteError) {
        // The journal is looked for first: one that is seen before a missing file is no live writer's.
        let hasJournal: Bool = stat.of(path + "-journal") != nil
        guard stat.of(path) == nil, errno == ENOENT else { return }
        guard !hasJournal else {
            throw SQLiteError(.file, path, "is gone, but its -journal is there; put the file back, or remove that too")
        }
        let folder: String = URL(filePath: path).deletingLastPathComponent().path
        let draft: String = "\(folder)/.\(UUID().uuidString).part"
        do { try Data().writeSecret(toNewFile: draft) } catch { throw notMade(error.code) }
        defer { unlink(draft) }
        guard owner == geteuid() || chown(draft, owner, gid_t.max) == 0 else {
            throw SQLiteError(.exposed, path, "can't be given to user \(owner); make it as that user, or as root")
        }
        try fill(draft, as: format)
        guard link(draft, path) == 0 || errno == EEXIST else { throw notMade(errno) }
        URL(filePath: path).syncFolder()
    }

    private func fill(_ draft: String, as format: SQLiteFormat) throws(SQLiteError) {
        let connection = try Connection(draft, busyTimeout: .zero)
        let start: [String] = [
            "PRAGMA journal_mode = MEMORY", "BEGIN", "PRAGMA application_id = \(format.applicationID)",
        ]
        for sql in start + format.upgrade(from: 0) + ["COMMIT"] {
            try connection.run(sql)
        }
    }

    private func notMade(_ code: Int32) -> SQLiteError {
        SQLiteError(.file, path, "can't be made: \(String(errno: code)); its folder must exist and be writable")
    }
}
