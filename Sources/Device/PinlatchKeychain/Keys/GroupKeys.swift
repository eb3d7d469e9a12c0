import FoundationEssentials
import PinlatchDeviceOpenSSL

/// The keys for names and attributes, which any open class gives.
struct MetadataKeys: Sendable {
    let attributes: WipedBytes
    let index: WipedBytes
    let record: WipedBytes
}

/// A group's random keys, of 32 bytes each: the metadata's, and then one a tier, as far as the tiers are open.
struct GroupKeys: Sendable {
    let bytes: WipedBytes
    let metadata: MetadataKeys

    static func size(upTo tier: KeychainProtection.Tier) -> Int { 32 * (tier.rawValue + 1) }

    func reaches(_ tier: KeychainProtection.Tier) -> Bool { bytes.count >= Self.size(upTo: tier) }

    func limited(to tier: KeychainProtection.Tier) -> GroupKeys {
        GroupKeys(bytes: bytes[0..<Self.size(upTo: tier)], metadata: metadata)
    }

    /// A device-only class's key is made from its tier's and from the secret that the TPM holds.
    func key(of protection: KeychainProtection, deviceSecret: WipedBytes?) throws -> WipedBytes {
        guard reaches(protection.tier), protection.isDeviceOnly == (deviceSecret != nil) else { throw Fields.malformed }
        let end: Int = Self.size(upTo: protection.tier)
        let parts: [WipedBytes?] = [bytes[end - 32..<end], deviceSecret]
        return try WipedBytes(joining: parts.compactMap(\.self)).subkey(for: "class \(protection)")
    }
}

extension GroupKeys {
    init(_ bytes: WipedBytes, upTo tier: KeychainProtection.Tier) throws {
        guard bytes.count == Self.size(upTo: tier) else { throw GroupRecord.damage }
        let root: WipedBytes = bytes[0..<32]
        self.bytes = bytes
        metadata = try MetadataKeys(
            attributes: root.subkey(for: "attributes"), index: root.subkey(for: "index"),
            record: root.subkey(for: "record"))
    }
}

/// The keys of the classes that some items are in.
struct ClassKeys: Sendable {
    var keys: [KeychainProtection: WipedBytes] = [:]

    func key(of item: KeychainItem) throws(KeychainError) -> WipedBytes {
        guard let key = keys[item.protection] else { throw KeyKeeper.locked(item.protection.tier) }
        return key
    }
}
