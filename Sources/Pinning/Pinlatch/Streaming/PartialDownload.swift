import FoundationEssentials
import Glibc
import PinlatchOpenSSL
import PinlatchSupport

/// What has come of a download so far, beside its destination, with a record of what it is a part of. Its calls block.
///
/// `@unchecked Sendable`: one `BlockingQueue` makes all the calls.
final class PartialDownload: @unchecked Sendable {
    /// What tells one version of a file from another.
    struct Version: Codable, Equatable {
        /// A hash of the place that answered, after any redirect.
        var place: String?
        var validator: String?
        var length: Int64?
    }

    private struct Record: Codable {
        var format: Int = 1
        /// A hash of what was asked for.
        let request: String
        let version: Version
        /// The bytes that are on disk. After a power cut, those past them may be anything.
        var synced: Int64 = 0
        let boot: Data?
    }

    private static let syncInterval: Int64 = 64 << 20
    private static let boot: Data? = try? Data(readingFile: URL(filePath: "/proc/sys/kernel/random/boot_id"))

    private(set) var count: Int64 = 0
    private let destination: String
    private let path: String
    private let request: String
    private let descriptor: Int32
    private var record: Record?
    private var isOver: Bool = false

    /// Takes up an earlier part if it was for the same `request`. A link to the destination stays a link.
    init(of destination: String, request: String) throws(UnwritableFile) {
        _ = try AtomicFile(destination)
        self.destination = URL(filePath: destination).resolvingSymlinksInPath().path
        self.request = request
        path = self.destination + ".pinlatch-part"
        descriptor = try Self.claim(path, mode: stat.of(self.destination).map { $0.st_mode & 0o777 | 0o600 } ?? 0o666)
        guard let kept = try? JSONDecoder().decode(Record.self, from: Data(readingFile: recordFile, limit: 64 << 10)),
            kept.format == 1, kept.request == request
        else { return }
        let size = Int64(lseek(descriptor, 0, SEEK_END))
        record = kept
        count = max(0, kept.boot != nil && kept.boot == Self.boot ? size : min(size, kept.synced))
        // At least one byte is asked for, so that the server says whether the file is still the same.
        if let length = kept.version.length, count >= length { count = max(length, 1) - 1 }
    }

    deinit { close(descriptor) }

    /// Nil if there is nothing to go on from.
    var version: Version? { count > 0 ? record?.version : nil }

    /// Cuts the file back to `count`, or with a new `version` to nothing, for bytes to be appended.
    func begin(anew version: Version?) throws {
        if version != nil { count = 0 }
        try check(ftruncate(descriptor, off_t(count)) == 0 && lseek(descriptor, off_t(count), SEEK_SET) >= 0)
        record = (version ?? record?.version).map { Record(request: request, version: $0, boot: Self.boot) }
        try sync()
    }

    func append(_ bytes: Data) throws {
        if let code = bytes.write(toDescriptor: descriptor) { throw UnwritableFile(path: path, code: code) }
        count += Int64(bytes.count)
        if count - (record?.synced ?? 0) >= Self.syncInterval { try sync() }
    }

    func sha256() throws -> Data {
        let digest = try RunningDigest()
        var buffer = [UInt8](repeating: 0, count: 1 << 20)
        var offset: off_t = 0
        while case let more = pread(descriptor, &buffer, buffer.count, offset), more != 0 {
            try check(more > 0)
            try digest.add(Data(buffer[..<more]))
            offset += more
        }
        return try digest.finish()
    }

    /// Gives the file its name.
    func finish() throws {
        if let existing = stat.of(destination) { try check(fchmod(descriptor, existing.st_mode & 0o777) == 0) }
        try check(fsync(descriptor) == 0)
        unlink(recordFile.path)
        try check(rename(path, destination) == 0)
        isOver = true
        recordFile.syncFolder()
    }

    /// Makes the next request ask for the whole file.
    func forget() { count = 0 }

    /// Keeps the part if there is one to go on from, and otherwise removes it. Another download may then have it.
    func release(keeping isWorthKeeping: Bool) {
        defer { flock(descriptor, LOCK_UN) }
        // With no record of its own, this call has written nothing, and what is there is another request's.
        guard !isOver, record != nil || lseek(descriptor, 0, SEEK_END) == 0 else { return }
        if isWorthKeeping, version != nil { return (try? sync()) ?? () }
        unlink(recordFile.path)
        unlink(path)
    }

    private var recordFile: URL { URL(filePath: destination + ".pinlatch-resume") }

    /// A record that is torn reads as none.
    private func sync() throws {
        try check(fdatasync(descriptor) == 0)
        record?.synced = count
        unlink(recordFile.path)
        try JSONEncoder().encode(record).writeSecret(toNewFile: recordFile.path)
    }

    private func check(_ succeeded: Bool) throws(UnwritableFile) {
        guard succeeded else { throw UnwritableFile(path: path, code: errno) }
    }

    /// In a folder that others can write to, a file that was planted must not become the start of ours.
    private static func claim(_ path: String, mode: mode_t) throws(UnwritableFile) -> Int32 {
        let descriptor: Int32 = open(path, O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, mode)
        guard descriptor >= 0 else { throw UnwritableFile(path: path, code: errno) }
        var file = stat()
        let isLocked: Bool = flock(descriptor, LOCK_EX | LOCK_NB) == 0 && fstat(descriptor, &file) == 0
        let isFree: Bool = isLocked && stat.of(path)?.st_ino == file.st_ino
        if isFree, file.isA(S_IFREG), file.st_uid == geteuid(), file.st_nlink == 1 { return descriptor }
        close(descriptor)
        throw isFree
            ? UnwritableFile(path: path, code: EPERM, reason: "it is not this user's own plain file; remove it")
            : UnwritableFile(path: path, code: EBUSY, reason: "another download is writing it")
    }
}
