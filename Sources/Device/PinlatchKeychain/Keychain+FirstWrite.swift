import FoundationEssentials
import PinlatchDeviceKeys

/// Opening and writing in one call. A group keeps its protectors for good, so a write that is refused must make none.
extension Keychain {
    package static func add(
        _ addition: KeychainAddition, to file: URL, passphrase: SecretBytes?, configuration: KeychainConfiguration
    ) async throws {
        var entry: Entry = try await translating { try await Entry(addition, byDefault: .whenUnlocked, configuration) }
        let keychain = try await Keychain(
            at: file, passphrase: passphrase, configuration: configuration
        ) { try addition.protection.map($0.checkEnforces) }
        // The default is known only once the group is.
        entry.item.sealedClass = addition.protection ?? keychain.keeper.record.defaultProtection
        try await keychain.insert([entry], replacingExisting: false)
    }

    package static func importItems(
        from export: Data, exportPassphrase: SecretBytes, replacingExisting: Bool, fallback: KeychainProtection?,
        to file: URL,
        passphrase: SecretBytes?, configuration: KeychainConfiguration
    ) async throws {
        let entries: [Entry] = try await translating {
            try await ExportFormat.open(export, passphrase: exportPassphrase)
        }
        let keychain = try await Keychain(at: file, passphrase: passphrase, configuration: configuration) {
            _ = try $0.placing(entries, fallback: fallback)
        }
        try await keychain.insert(
            keychain.keeper.record.placing(entries, fallback: fallback), replacingExisting: replacingExisting)
    }
}
