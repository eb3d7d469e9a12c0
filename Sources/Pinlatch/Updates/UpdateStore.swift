import Foundation
import PinlatchOpenSSL
import PinlatchSupport

/// An update as it was served. Nothing in it is believed until its signature has been checked again.
struct ServedUpdate: Sendable {
    let envelope: Data
    let entityTag: String?
    let fetchedAt: Date

    init(envelope: Data, entityTag: String?, fetchedAt: Date) {
        self.fetchedAt = fetchedAt
        self.envelope = envelope
        self.entityTag = entityTag.flatMap {
            (1...256).contains($0.utf8.count) && $0.utf8.allSatisfy { $0 >= 0x20 && $0 < 0x7F } ? $0 : nil
        }
    }
}

/// The copy of an update on disk: a line with the format's version, a line with the time and the ETag, and then the envelope.
struct UpdateStore: Sendable {
    /// Why the copy can't be read or written.
    struct Fault: Error, CustomStringConvertible {
        let description: String
        /// A later release may share the folder, and its file must be left alone.
        var isNewerFormat: Bool = false
    }

    private static let magic: String = "pinlatch-update "
    private static let formatVersion: Int = 1

    private let folder: URL
    private var file: URL { folder.appending(path: "update") }

    /// Each update URL has a folder of its own, so apps can share a state folder.
    init(in stateFolder: URL, for source: URL) throws {
        let name: String = try Data(source.absoluteString.utf8).sha256().prefix(12).hex
        folder = stateFolder.absoluteURL.appending(path: "pinlatch-" + name)
    }

    func read() throws(Fault) -> ServedUpdate? {
        guard access(file.path, F_OK) == 0 || errno != ENOENT else { return nil }
        let contents: Data
        do { contents = try Data(readingFile: file, limit: Data.fileLimit + 1024) } catch {
            throw Fault(description: "\(error)")
        }
        let parts: [Data] = contents.split(separator: 0x0A, maxSplits: 2, omittingEmptySubsequences: false)
        let header: String = String(decoding: parts.first?.prefix(32) ?? Data(), as: UTF8.self)
        let version: Int = header.hasPrefix(Self.magic) ? Int(header.dropFirst(Self.magic.count)) ?? 0 : 0
        guard version <= Self.formatVersion else {
            throw Fault(
                description: "\(file.path) has format \(version), which needs a later release", isNewerFormat: true)
        }
        let origin: [Substring] = String(decoding: parts.dropFirst().first ?? Data(), as: UTF8.self).split(
            separator: " ", maxSplits: 1)
        guard version == Self.formatVersion, parts.count == 3,
            let fetchedAt = origin.first.flatMap({ Date(iso8601: String($0)) })
        else { throw Fault(description: "\(file.path) is damaged") }
        return ServedUpdate(
            envelope: Data(parts[2]), entityTag: origin.dropFirst().first.map(String.init), fetchedAt: fetchedAt)
    }

    /// Writes the update unless `outranks` prefers what is there: another process may have stored a later one.
    func save(_ update: ServedUpdate, unless outranks: @escaping @Sendable (ServedUpdate) -> Bool) async throws {
        let queue: BlockingQueue = BlockingQueue()
        let lock: FileLock = try await queue.run {
            try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
            return try FileLock(folder.appending(path: "lock").path)
        }
        try await lock.acquire()
        defer { lock.release() }
        let destination: AtomicFile? = try await queue.run {
            do throws(Fault) {
                if try read().map(outranks) == true { return nil }
            } catch {
                if error.isNewerFormat { throw error }
            }
            // With the lock held, a draft can only be that of a writer that was killed.
            for name in try FileManager.default.contentsOfDirectory(atPath: folder.path) where name.hasSuffix(".part") {
                unlink(folder.appending(path: name).path)
            }
            return try AtomicFile(file.path, mode: 0o644)
        }
        let head: String =
            "\(Self.magic)\(Self.formatVersion)\n\(update.fetchedAt.timestamp) \(update.entityTag ?? "")\n"
        try await destination?.replace(with: Data(head.utf8) + update.envelope)
    }
}
