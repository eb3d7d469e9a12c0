import FoundationEssentials
import PinlatchDeviceKeys
import PinlatchDeviceOpenSSL

extension GroupRecord {
    /// A new group, with every protector that is given.
    static func make(id: Data, passphrase: SecretBytes?, _ configuration: KeychainConfiguration) async throws
        -> (record: GroupRecord, keys: GroupKeys)
    {
        var keys = try GroupKeys(.random(count: GroupKeys.size(upTo: .whenUnlocked)), upTo: .whenUnlocked)
        var record = GroupRecord(id: id, salt: try WipedBytes.random(count: 16).data)
        keys.hasRosters = passphrase != nil
        let keyFile: SecretBytes? = try await KeyFile.read(configuration.keyFile)
        // This slot gives the metadata's keys too, so beside a passphrase a TPM gets it only on request.
        if keyFile != nil || (configuration.tpm != nil && (passphrase == nil || configuration.tpmOpensAlways)) {
            record.unattended = try await SealedSecret(
                keys.limited(to: .always).bytes, by: keyFile == nil ? .tpm : .keyFile, with: keyFile,
                context: record.context(of: "unattended"), configuration)
        }
        if let passphrase {
            record = try await record.sealing(
                keys, by: configuration.passphraseIsTPMPIN ? .tpmWithPIN : .passphrase, with: passphrase, configuration)
        }
        if configuration.tpm != nil {
            record.device = try await SealedSecret(
                .random(count: 32), by: .tpm, with: nil, context: record.context(of: "device"), configuration)
        }
        guard record.attended != nil || (record.unattended != nil && !configuration.passphraseIsTPMPIN) else {
            throw KeychainError(
                .unenforceable,
                configuration.passphraseIsTPMPIN
                    ? "a new access group's PIN must be given as its passphrase"
                    : "a new access group needs a passphrase, a key file or a TPM; give one")
        }
        return (try record.signed(with: keys), keys)
    }

    /// Nil if the bytes are not this group's keys.
    func keys(cached bytes: WipedBytes) throws -> GroupKeys? {
        for hasRosters in [true, false]
        where try Self.cacheCheck(of: bytes, hasRosters).equalsInConstantTime(cacheCheck) {
            var keys: GroupKeys = try verified(bytes, upTo: .afterFirstUnlock)
            keys.hasRosters = hasRosters
            return keys
        }
        return nil
    }

    func keys(passphrase: SecretBytes, _ configuration: KeychainConfiguration) async throws -> GroupKeys {
        guard let attended else {
            throw KeychainError(.wrongPassphrase, "the access group was made without a passphrase; give none")
        }
        let secret: WipedBytes = try await attended.open(
            with: passphrase, of: "the access group", context: context(of: "attended"), configuration)
        let size: Int = min(secret.count, GroupKeys.size(upTo: .whenUnlocked))
        var keys: GroupKeys = try verified(secret[0..<size], upTo: .whenUnlocked)
        keys.hasRosters = secret.count > size
        return keys
    }

    /// Nil if the configuration has nothing to open them with. A key file that is given is always checked.
    func unattendedKeys(_ configuration: KeychainConfiguration) async throws -> GroupKeys? {
        let keyFile: SecretBytes? = try await KeyFile.read(configuration.keyFile)
        guard keyFile == nil || unattended?.method == .keyFile else {
            throw KeychainError(.wrongKeyFile, "the access group was made without a key file; give none")
        }
        guard let unattended, keyFile != nil || (unattended.method == .tpm && configuration.tpm != nil) else {
            return nil
        }
        return try await verified(
            unattended.open(with: keyFile, of: "the access group", context: context(of: "unattended"), configuration),
            upTo: .always)
    }

    func deviceSecret(_ configuration: KeychainConfiguration) async throws -> WipedBytes {
        guard let device else { throw Self.damage }
        return try await device.open(with: nil, of: "the access group", context: context(of: "device"), configuration)
    }

    /// The record with all keys under this passphrase. In a group that has rosters, the byte 2 follows them.
    func sealing(
        _ keys: GroupKeys, by method: SealedSecret.Method? = nil, with passphrase: SecretBytes,
        _ configuration: KeychainConfiguration
    ) async throws -> GroupRecord {
        var changed: GroupRecord = self
        changed.cacheCheck = try Self.cacheCheck(of: keys.limited(to: .afterFirstUnlock).bytes, keys.hasRosters)
        changed.attended = try await SealedSecret(
            WipedBytes(joining: [keys.bytes, Data(keys.hasRosters ? [2] : [])]),
            by: method ?? attended?.method ?? .passphrase,
            with: passphrase, context: context(of: "attended"), configuration)
        return try changed.signed(with: keys)
    }

    private static func cacheCheck(of cached: WipedBytes, _ hasRosters: Bool) throws -> Data {
        try cached.subkey(for: hasRosters ? "cache check 2" : "cache check").data
    }
}
