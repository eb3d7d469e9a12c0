import FoundationEssentials
import PinlatchDeviceKeys
import PinlatchDeviceOpenSSL

/// An item without its class's encryption.
struct Entry: Sendable {
    private static let valueLimit: Int = 1 << 20

    var item: KeychainItem
    /// The value, still sealed under the item's own passphrase or PIN if it has one. So an export needs neither.
    let payload: WipedBytes

    func value(passphrase: SecretBytes?, _ configuration: KeychainConfiguration) async throws -> SecretBytes {
        guard item.hasAccessControl else {
            // Otherwise an item that someone put in its place would pass for the one that the passphrase guards.
            guard passphrase == nil else {
                throw KeychainError(.wrongPassphrase, "the item has no passphrase or PIN of its own; give none")
            }
            return SecretBytes(payload)
        }
        guard let passphrase else {
            let word: String = item.access == .pin ? "PIN" : "passphrase"
            throw KeychainError(.needsPassphrase, "the item has a \(word) of its own; give it")
        }
        return try await SecretBytes(
            SealedSecret(decoding: payload).open(
                with: passphrase, of: "the item", context: Self.context(of: item), configuration))
    }

    private static func checkValue(count: Int) throws(KeychainError) {
        guard count <= valueLimit else {
            throw KeychainError(.badArgument, "a value has at most 1 MiB; keep a key, and encrypt the rest with that")
        }
    }

    private static func context(of item: KeychainItem) -> Data {
        Fields.join(texts: ["item", item.kind.description, item.name])
    }
}

extension Entry {
    /// Anyone can write an export, so its items are held to the limits of those that are added.
    init(imported item: KeychainItem, payload: WipedBytes) throws(KeychainError) {
        guard !item.isDeviceOnly else { throw Fields.malformed }
        if item.hasAccessControl {
            let sealed = try SealedSecret(decoding: payload)
            guard let count = sealed.countUnderPassphrase else { throw Fields.malformed }
            try Self.checkValue(count: count)
        } else {
            try Self.checkValue(count: payload.count)
        }
        self.init(item: item, payload: payload)
    }

    init(_ addition: KeychainAddition, byDefault protection: KeychainProtection, _ configuration: KeychainConfiguration)
        async throws
    {
        let now = Date()
        let item = KeychainItem(
            name: addition.name, kind: addition.value.kind, attributes: addition.attributes,
            sealedClass: addition.protection ?? protection, created: now, modified: now)
        try await self.init(item, holding: addition.value, addition.accessControl, configuration)
    }

    init(
        _ described: KeychainItem, holding value: KeychainValue, _ control: KeychainAccessControl,
        _ configuration: KeychainConfiguration
    ) async throws {
        try described.check()
        guard value.kind == described.kind else {
            throw KeychainError(.wrongKind, "the item is of the kind \(described.kind); delete it to change that")
        }
        try Self.checkValue(count: value.bytes.count)
        guard configuration.tpm != nil || !(value.holdsTPMKey || control.method == .pin) else {
            throw KeychainError(.unenforceable, "an item's PIN, or a TPM's key, needs a TPM; configure one")
        }
        var item: KeychainItem = described
        item.access = control.method
        item.holdsTPMKey = value.holdsTPMKey
        guard let secret = control.secret else {
            self.init(item: item, payload: value.bytes.wiped)
            return
        }
        let sealed = try await SealedSecret(
            value.bytes.wiped, by: control.method == .pin ? .tpmWithPIN : .passphrase, with: secret,
            context: Self.context(of: item), configuration)
        self.init(item: item, payload: sealed.encoded)
    }
}
