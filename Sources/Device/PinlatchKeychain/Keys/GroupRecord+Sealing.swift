import FoundationEssentials
import PinlatchDeviceKeys
import PinlatchDeviceOpenSSL

extension GroupRecord {
    /// A new group, with every protector that is given.
    static func make(id: Data, passphrase: SecretBytes?, _ configuration: KeychainConfiguration) async throws
        -> (record: GroupRecord, keys: GroupKeys)
    {
        let keys = try GroupKeys(.random(count: GroupKeys.size(upTo: .whenUnlocked)), upTo: .whenUnlocked)
        var record = GroupRecord(id: id, salt: try WipedBytes.random(count: 16).data)
        record.cacheCheck = try cacheCheck(of: keys.limited(to: .afterFirstUnlock).bytes)
        let keyFile: SecretBytes? = try await KeyFile.read(configuration.keyFile)
        // This slot gives the metadata's keys too, so beside a passphrase a TPM gets it only on request.
        if keyFile != nil || (configuration.tpm != nil && (passphrase == nil || configuration.tpmOpensAlways)) {
            record.unattended = try await SealedSecret(
                keys.limited(to: .always).bytes, by: keyFile == nil ? .tpm : .keyFile, with: keyFile,
                context: record.context(of: "unattended"), configuration)
        }
        if let passphrase {
            record.attended = try await SealedSecret(
                keys.bytes, by: configuration.passphraseIsTPMPIN ? .tpmWithPIN : .passphrase, with: passphrase,
                context: record.context(of: "attended"), configuration)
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

    static func cacheCheck(of cached: WipedBytes) throws -> Data { try cached.subkey(for: "cache check").data }

    func keys(passphrase: SecretBytes, _ configuration: KeychainConfiguration) async throws -> GroupKeys {
        guard let attended else {
            throw KeychainError(.wrongPassphrase, "the access group was made without a passphrase; give none")
        }
        return try await verified(
            attended.open(with: passphrase, of: "the access group", context: context(of: "attended"), configuration),
            upTo: .whenUnlocked)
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

    func changingPassphrase(from old: SecretBytes, to new: SecretBytes, _ configuration: KeychainConfiguration)
        async throws -> GroupRecord
    {
        let keys: GroupKeys = try await keys(passphrase: old, configuration)
        var changed: GroupRecord = self
        changed.attended = try await SealedSecret(
            keys.bytes, by: attended?.method ?? .passphrase, with: new, context: context(of: "attended"), configuration)
        return try changed.signed(with: keys)
    }
}
