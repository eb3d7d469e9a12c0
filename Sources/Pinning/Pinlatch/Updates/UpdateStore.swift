import FoundationEssentials
import Glibc
import PinlatchOpenSSL
import PinlatchSupport

/// An update as it was served. Nothing in it is believed until its signature has been checked again.
struct ServedUpdate: Equatable, Sendable {
    let envelope: Data
    let entityTag: String?
    let fetchedAt: Date

    init(envelope: Data, entityTag: String?, fetchedAt: Date) {
        // To the second, as it is stored.
        self.fetchedAt = Date(timeIntervalSince1970: fetchedAt.timeIntervalSince1970.rounded(.down))
        self.envelope = envelope
        self.entityTag = entityTag.flatMap {
            (1...256).contains($0.utf8.count) && $0.utf8.allSatisfy { $0 >= 0x20 && $0 < 0x7F } ? $0 : nil
        }
    }
}

/// One update URL's folder on disk.
///
/// `update` has a line with the format's version, a line with the time and the ETag, and then the envelope. `checked`
/// has the time of the last check that was answered, the serial that was then in force, and a name for the signing keys.
///
/// Releases with different keys may share the folder. One that finds another's update there leaves it alone, and keeps
/// its own in `update-KEYS`.
struct UpdateStore: Sendable {
    private static let magic: String = "pinlatch-update "
    private static let formatVersion: Int = 1

    private let source: UpdateSource
    private let folder: URL
    /// Whether the app left the choice of the state folder to the environment.
    private let isDefault: Bool
    /// The hash of each signing key, as an envelope's `keyid` has it.
    private let keyIDs: [String]
    private let keysName: String
    private var record: URL { folder.appending(path: "checked") }

    /// Each update URL has a folder of its own, so apps can share a state folder.
    init(in stateFolder: URL, isDefault: Bool, for source: UpdateSource) throws {
        let name: String = try Data(source.url.absoluteString.utf8).sha256().prefix(12).hex
        folder = stateFolder.absoluteURL.appending(path: "pinlatch-" + name)
        self.isDefault = isDefault
        keyIDs = try source.signingKeys.map { try $0.der.sha256().hex }.sorted()
        keysName = try Data((keyIDs.joined() + (source.threshold > 1 ? " \(source.threshold)" : "")).utf8).sha256()
            .prefix(6).hex
        self.source = source
    }

    /// Makes the folder. Nil if it can be written to.
    func prepare() -> UnwritableFile? {
        do {
            try FileManager.default.createDirectory(
                at: folder.deletingLastPathComponent(), withIntermediateDirectories: true,
                attributes: [.posixPermissions: 0o700])
            // Updates are public. A folder that a run as root had closed would keep its user's runs from starting.
            if mkdir(folder.path, 0o755) != 0, errno != EEXIST { return UnwritableFile(path: folder.path, code: errno) }
        } catch {
            let code: Int32 = ((error as? CocoaError)?.underlying as? POSIXError)?.code.rawValue ?? EACCES
            return UnwritableFile(path: folder.path, code: code)
        }
        return access(folder.path, W_OK | X_OK) == 0 ? nil : UnwritableFile(path: folder.path, code: errno)
    }

    // MARK: The update

    /// Nil if no update is stored. A copy that can't be read is `unreadable`.
    func read() throws(UpdateRejection) -> ServedUpdate? { try read(file()) }

    /// Whether the update here is of a release with other signing keys, with none of this one's beside it.
    var holdsOnlyAnothersUpdate: Bool { file() == ownFile && !mayExist(ownFile) }

    private var ownFile: URL { folder.appending(path: "update-" + keysName) }

    @Sendable private func file() -> URL {
        let shared: URL = folder.appending(path: "update")
        if stat.of(ownFile.path) != nil { return ownFile }
        guard let envelope = (try? read(shared))?.envelope else { return shared }
        // One that names a key of ours and fails its signature is damaged, not another's.
        let isAnothers: Bool =
            source.isSignedByAnother(envelope) && !keyIDs.contains { envelope.range(ofMarker: $0.utf8) != nil }
        return isAnothers || source.isSignedByTooFew(envelope, keyIDs: keyIDs) ? ownFile : shared
    }

    private func read(_ file: URL) throws(UpdateRejection) -> ServedUpdate? {
        guard mayExist(file) else { return nil }
        let contents: Data
        do { contents = try Data(readingFile: file, limit: Data.fileLimit + 1024) } catch {
            throw UpdateRejection(
                .unreadable,
                "the stored update may revoke what the bundled policy trusts, and \(error); mend that, or delete it")
        }
        let parts: [Data] = contents.split(separator: 0x0A, maxSplits: 2, omittingEmptySubsequences: false)
        let header = String(decoding: parts.first?.prefix(32) ?? Data(), as: UTF8.self)
        let version: Int = header.hasPrefix(Self.magic) ? Int(header.dropFirst(Self.magic.count)) ?? 0 : 0
        guard version <= Self.formatVersion else {
            throw UpdateRejection(.laterFormat, "\(file.path) has format \(version), which needs a later release")
        }
        let origin: [Substring] = String(decoding: parts.dropFirst().first ?? Data(), as: UTF8.self).split(
            separator: " ", maxSplits: 1)
        guard version == Self.formatVersion, parts.count == 3,
            let fetchedAt = origin.first.flatMap({ Date(iso8601: String($0)) })
        else { throw UpdateRejection(.malformed, "\(file.path) is damaged") }
        return ServedUpdate(
            envelope: Data(parts[2]), entityTag: origin.dropFirst().first.map(String.init), fetchedAt: fetchedAt)
    }

    /// False only if the file is known to be absent, or the default state folder is out of this program's reach, as a
    /// home is under systemd's `ProtectHome`.
    private func mayExist(_ file: URL) -> Bool {
        var status = stat()
        if lstat(file.path, &status) == 0 { return true }
        if errno == ENOENT || errno == ENOTDIR { return false }
        return !(isDefault && lstat(folder.path, &status) != 0 && (errno == EACCES || errno == ELOOP))
    }

    /// Writes the update unless it is there, or `outranks` prefers what is: another process may have stored a later one.
    ///
    /// - Returns: Whether it was written.
    func save(_ update: ServedUpdate, unless outranks: @escaping @Sendable (ServedUpdate) -> Bool) async throws -> Bool
    {
        let queue = BlockingQueue()
        guard try await queue.run({ (try? read()) != update }) else { return false }
        let head = "\(Self.magic)\(Self.formatVersion)\n\(update.fetchedAt.timestamp) \(update.entityTag ?? "")\n"
        return try await replace(file, with: Data(head.utf8) + update.envelope) {
            do throws(UpdateRejection) {
                return try read().map(outranks) == true
            } catch {
                // What can't be read here may be newer.
                if error.code != .malformed { throw error }
                return false
            }
        }
    }

    // MARK: The last check

    /// Nil if none is on record, or the update that it brought has been lost since.
    func lastCheck(covering serial: Int) -> Date? {
        guard let line = try? Data(readingFile: record, limit: 64) else { return nil }
        let fields: [Substring] = String(decoding: line, as: UTF8.self).split(whereSeparator: \.isWhitespace)
        guard fields.count == 3, fields[2] == keysName, let recorded = Int(fields[1]), recorded <= serial else {
            return nil
        }
        return Date(iso8601: String(fields[0]))
    }

    /// A failure costs no more than an early check at the next start.
    func recordCheck(at time: Date, serial: Int) async {
        _ = try? await replace(
            { record }, with: Data("\(time.timestamp) \(serial) \(keysName)\n".utf8), unless: { false })
    }

    private func replace(
        _ target: @escaping @Sendable () -> URL, with contents: Data,
        unless isKept: @escaping @Sendable () throws -> Bool
    )
        async throws -> Bool
    {
        let queue = BlockingQueue()
        let lock: FileLock = try await queue.run {
            if let fault = prepare() { throw fault }
            return try FileLock(folder.appending(path: "lock").path)
        }
        try await lock.acquire()
        defer { lock.release() }
        let destination: AtomicFile? = try await queue.run {
            if try isKept() { return nil }
            // With the lock held, a draft can only be that of a writer that was killed.
            for name in try FileManager.default.contentsOfDirectory(atPath: folder.path) where name.hasSuffix(".part") {
                unlink(folder.appending(path: name).path)
            }
            return try AtomicFile(target().path, mode: 0o644)
        }
        try await destination?.replace(with: contents)
        return destination != nil
    }
}

extension TransportPolicy {
    /// The stored update that a client with this policy would start under, if any. Nothing is written.
    package func storedUpdate(by settings: UpdateSettings, at now: Date) throws -> (
        update: Data, policy: TransportPolicy
    )? {
        guard let updates, let folder = settings.folder,
            let stored = try UpdateStore(in: folder, isDefault: settings.stateFolder == nil, for: updates).read()
        else { return nil }
        do {
            return (stored.envelope, try applying(update: stored.envelope, over: serial, at: now, isStored: true))
        } catch {
            if error.code == .notNewer { return nil }
            throw UpdateRejection(
                .unreadable, "the stored update can't be used, so a client makes no request: \(error)")
        }
    }
}
