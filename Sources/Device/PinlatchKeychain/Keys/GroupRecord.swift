import FoundationEssentials
import PinlatchDeviceKeys
import PinlatchDeviceOpenSSL

/// What the store holds of an access group: its keys, sealed under each of its protectors.
struct GroupRecord: Equatable, Sendable {
    static let damage: KeychainError = .init(
        .damaged, "the access group's keys were changed or lost; restore the store from a backup")

    /// A hash of the group's name.
    let id: Data
    /// Random, so that two groups of one name differ.
    let salt: Data
    /// Tells the group's keys from anything else in the cache.
    var cacheCheck: Data = .init()
    /// The keys up to `always`, under the key file or the TPM.
    var unattended: SealedSecret?
    /// All of the keys, under the passphrase or PIN.
    var attended: SealedSecret?
    /// The other half of each device-only class's key, under the TPM.
    var device: SealedSecret?
    /// An HMAC of the rest, so that no protector can be added, dropped or exchanged.
    private var tag: Data = .init()

    init(id: Data, salt: Data) {
        self.id = id
        self.salt = salt
    }

    init(id: Data, stored: Data) throws {
        guard let body = try stored.removingChecksum() else { throw Self.damage }
        var fields = Fields(WipedBytes(copying: body))
        func slot() throws -> SealedSecret? {
            let field: WipedBytes = try fields.next()
            return field.count == 0 ? nil : try SealedSecret(decoding: field)
        }
        self.id = try fields.next().data
        salt = try fields.next().data
        cacheCheck = try fields.next().data
        unattended = try slot()
        attended = try slot()
        device = try slot()
        tag = try fields.next().data
        guard self.id == id, fields.isAtEnd else { throw Self.damage }
    }

    func stored() throws -> Data { try Fields.join(fields + [tag]).data.appendingChecksum() }

    func signed(with keys: GroupKeys) throws -> GroupRecord {
        var signed: GroupRecord = self
        signed.tag = try keys.metadata.record.hmac(of: Fields.join(fields))
        return signed
    }

    /// The keys, if they are the ones that signed this record.
    func verified(_ bytes: WipedBytes, upTo tier: KeychainProtection.Tier) throws -> GroupKeys {
        let keys = try GroupKeys(bytes, upTo: tier)
        guard try signed(with: keys).tag.equalsInConstantTime(tag) else { throw Self.damage }
        return keys
    }

    func context(of slot: String) -> Data { Fields.join(plain: [Data(slot.utf8), id, salt]) }

    var defaultProtection: KeychainProtection { attended == nil ? .always : .whenUnlocked }

    func checkEnforces(_ protection: KeychainProtection) throws(KeychainError) {
        let lack: String? =
            if protection.isDeviceOnly, device == nil {
                "a TPM"
            } else if protection == .whenPasscodeSet, attended?.method != .tpmWithPIN {
                "a TPM's PIN as its passphrase"
            } else if protection.tier == .always {
                unattended == nil ? "a key file, or a TPM that opens it (tpmOpensAlways, --tpm-always)" : nil
            } else {
                attended == nil ? "a passphrase" : nil
            }
        guard let lack else { return }
        throw KeychainError(
            .unenforceable,
            "the class \(protection) needs an access group that was made with \(lack); choose another class or group")
    }

    private var fields: [any ContiguousBytes] {
        let head: [any ContiguousBytes] = [id, salt, cacheCheck]
        return head + [unattended, attended, device].map { $0?.encoded.data ?? Data() }
    }
}
