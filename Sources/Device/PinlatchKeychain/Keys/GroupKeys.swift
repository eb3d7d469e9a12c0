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
    /// Whether these keys came with the word that the group has rosters, which no weaker key can take back.
    var hasRosters: Bool = false

    static func size(upTo tier: KeychainProtection.Tier) -> Int { 32 * (tier.rawValue + 1) }

    func reaches(_ tier: KeychainProtection.Tier) -> Bool { bytes.count >= Self.size(upTo: tier) }

    func limited(to tier: KeychainProtection.Tier) -> GroupKeys {
        GroupKeys(bytes: bytes[0..<Self.size(upTo: tier)], metadata: metadata, hasRosters: hasRosters)
    }

    /// Those of the open tiers that need the passphrase.
    func rosterKeys() throws -> [KeychainProtection.Tier: Roster.Key] {
        var keys: [KeychainProtection.Tier: Roster.Key] = [:]
        for tier in [KeychainProtection.Tier.afterFirstUnlock, .whenUnlocked] where reaches(tier) {
            keys[tier] = try Roster.Key(ofTier: bytes[Self.size(upTo: tier) - 32..<Self.size(upTo: tier)])
        }
        return keys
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

/// What a transaction may read, change and check.
struct GroupAccess: Sendable {
    let metadata: MetadataKeys
    let openTier: KeychainProtection.Tier
    let rosterKeys: [KeychainProtection.Tier: Roster.Key]
    let demandsRosters: Bool
}

/// The keys of the classes that some items are in.
struct ClassKeys: Sendable {
    var keys: [KeychainProtection: WipedBytes] = [:]

    func key(of item: KeychainItem) throws(KeychainError) -> WipedBytes {
        guard let key = keys[item.sealedClass] else { throw KeyKeeper.locked(item.sealedClass.tier) }
        return key
    }
}
