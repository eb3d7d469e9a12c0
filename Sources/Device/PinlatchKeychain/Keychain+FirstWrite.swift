import FoundationEssentials
import PinlatchDeviceKeys

/// Opening and writing in one call. A group keeps its protectors for good, so a write that is refused must make none.
extension Keychain {
    package static func add(
        _ addition: KeychainAddition, to file: URL, passphrase: SecretBytes?, configuration: KeychainConfiguration
    ) async throws {
        var entry: Entry = try await translating { try await Entry(addition, byDefault: .whenUnlocked, configuration) }
        let keychain = try await Keychain(
            at: file, passphrase: passphrase, configuration: configuration,
            toHold: addition.protection.map { [$0] } ?? [])
        // The default is known only once the group is.
        entry.item.protection = addition.protection ?? keychain.keeper.record.defaultProtection
        try await keychain.insert([entry], replacingExisting: false)
    }

    package static func importItems(
        from export: Data, exportPassphrase: SecretBytes, replacingExisting: Bool, to file: URL,
        passphrase: SecretBytes?, configuration: KeychainConfiguration
    ) async throws {
        let entries: [Entry] = try await translating {
            try await ExportFormat.open(export, passphrase: exportPassphrase)
        }
        try await Keychain(
            at: file, passphrase: passphrase, configuration: configuration, toHold: Set(entries.map(\.item.protection))
        ).insert(entries, replacingExisting: replacingExisting)
    }
}
