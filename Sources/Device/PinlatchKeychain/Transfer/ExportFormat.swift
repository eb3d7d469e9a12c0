import FoundationEssentials
import PinlatchDeviceKeys
import PinlatchDeviceOpenSSL
import PinlatchSupport

/// `PLKX`, a byte for the version, one field with the sealed items, and a checksum.
enum ExportFormat {
    private static let tag: Data = .init("PLKX".utf8)
    private static let version: UInt8 = 1
    private static let header: Data = tag + [version]
    /// An export is held in memory whole, several times over.
    private static let limit: Int = 256 << 20

    static func seal(_ entries: [Entry], passphrase: SecretBytes, _ configuration: KeychainConfiguration) async throws
        -> Data
    {
        let plaintext: WipedBytes = try await BlockingQueue().run {
            Fields.join(entries.flatMap { [$0.item.encoded, $0.payload] })
        }
        guard plaintext.count <= limit else {
            throw KeychainError(.badArgument, "an export holds at most \(limit.byteSize); use several access groups")
        }
        let sealed = try await SealedSecret(
            plaintext, by: .passphrase, with: passphrase, context: header, configuration)
        return try await BlockingQueue().run { try (header + Fields.join([sealed.encoded]).data).appendingChecksum() }
    }

    static func open(_ export: Data, passphrase: SecretBytes) async throws
        -> [Entry]
    {
        let sealed: SealedSecret = try await BlockingQueue().run { try sealedItems(in: export) }
        let plaintext: WipedBytes = try await sealed.open(
            with: passphrase, of: "the export", context: header, KeychainConfiguration())
        return try await BlockingQueue().run {
            var fields = Fields(plaintext)
            var entries: [Entry] = []
            var names: Set<Data> = []
            while !fields.isAtEnd {
                let item = try KeychainItem(decoding: fields.next())
                guard names.insert(Data(item.name.utf8)).inserted else { throw Fields.malformed }
                entries.append(try Entry(imported: item, payload: fields.next()))
            }
            return entries
        }
    }

    private static func sealedItems(in export: Data) throws -> SealedSecret {
        guard tag.starts(with: export.prefix(tag.count)) else {
            throw KeychainError(.unknownFormat, "this is not a keychain's export")
        }
        if let found = export.dropFirst(tag.count).first, found > version {
            throw KeychainError(
                .newerFormat, "the export has format \(found), and this release reads \(version); upgrade Pinlatch")
        }
        var fields = Fields(WipedBytes(copying: export.dropFirst(header.count).dropLast(32)))
        guard let field = try? fields.next() else {
            throw KeychainError(.truncated, "the export is cut short, at \(export.count) bytes; copy it again")
        }
        let changed = KeychainError(.damaged, "the export was changed; copy it again")
        guard export.starts(with: header), fields.isAtEnd, try export.removingChecksum() != nil else { throw changed }
        let sealed = try SealedSecret(decoding: field)
        guard sealed.method == .passphrase else { throw changed }
        return sealed
    }
}
