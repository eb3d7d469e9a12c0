import FoundationEssentials
import PinlatchDeviceKeys
import PinlatchDeviceOpenSSL
import PinlatchSupport

extension Keychain {
    /// The items that match, sorted by name, without their values. Any open class is enough for this.
    public func items(matching query: KeychainQuery = .all) async throws -> [KeychainItem] {
        try await translating {
            try await reading { try $0.rows(matching: query).map(\.item).sorted { $0.name < $1.name } }
        }
    }

    /// The bytes of a password or a key. `itemPassphrase` is the passphrase or PIN of an item with access control.
    ///
    /// An item in any class but `required` is refused. Whoever holds a weaker class could have put it there.
    public func secret(
        named name: String, requiring required: KeychainProtection? = nil, itemPassphrase: SecretBytes? = nil
    ) async throws -> SecretBytes {
        try await translating {
            try await value(
                named: name, ofKinds: [.password, .key], requiring: required, itemPassphrase: itemPassphrase
            ).bytes
        }
    }

    /// A stored certificate. The arguments are those of `secret`.
    public func certificate(
        named name: String, requiring required: KeychainProtection? = nil, itemPassphrase: SecretBytes? = nil
    ) async throws -> X509Certificate {
        try await translating {
            try await X509Certificate(
                der: value(named: name, ofKinds: [.certificate], requiring: required, itemPassphrase: itemPassphrase)
                    .bytes.data)
        }
    }

    /// A stored device key. `keyPIN` is the PIN that the key itself was made with; the rest is as for `secret`.
    public func deviceKey(
        named name: String, requiring required: KeychainProtection? = nil, itemPassphrase: SecretBytes? = nil,
        keyPIN: SecretBytes? = nil
    )
        async throws -> DeviceKey
    {
        try await translating {
            let pem: SecretBytes = try await value(
                named: name, ofKinds: [.deviceKey], requiring: required, itemPassphrase: itemPassphrase
            )
            .bytes
            return try await DeviceKey(stored: pem, pin: keyPIN, configuration)
        }
    }

    /// A stored identity, ready for mutual TLS. It goes on working after the keychain is locked.
    /// The arguments are those of `deviceKey`.
    public func identity(
        named name: String, requiring required: KeychainProtection? = nil, itemPassphrase: SecretBytes? = nil,
        keyPIN: SecretBytes? = nil
    )
        async throws -> ClientIdentity
    {
        try await translating {
            let stored: SecretBytes = try await value(
                named: name, ofKinds: [.identity], requiring: required, itemPassphrase: itemPassphrase
            )
            .bytes
            return try await StoredIdentity(decoding: stored.wiped).identity(pin: keyPIN, configuration)
        }
    }

    package func value(
        named name: String, ofKinds kinds: [KeychainItem.Kind], requiring required: KeychainProtection?,
        itemPassphrase: SecretBytes?
    )
        async throws -> (kind: KeychainItem.Kind, bytes: SecretBytes)
    {
        try await translating {
            let entry: Entry = try await entry(named: name, requiring: required).entry
            guard kinds.contains(entry.item.kind) else {
                let wanted: String = kinds.map(\.description).joined(separator: " or ")
                throw KeychainError(.wrongKind, "the item is of the kind \(entry.item.kind), not \(wanted)")
            }
            return (entry.item.kind, try await entry.value(passphrase: itemPassphrase, configuration))
        }
    }

    /// An item as its class's key opens it, and the identity of its row.
    func entry(named name: String, requiring required: KeychainProtection?) async throws -> (id: Data, entry: Entry) {
        let (row, sealed): (ItemRow, SealedValue) = try await reading { items in
            guard let row = try items.row(named: name) else { throw KeychainError.noItem }
            if let required, ![row.item.protection, row.item.sealedClass].contains(required) {
                throw KeychainError(
                    .wrongProtection,
                    "the item is in the class \(row.item.protection), not \(required); if you did not put it there, delete it"
                )
            }
            return (row, try items.table.sealedValue(of: row))
        }
        let classKey: WipedBytes = try await keeper.key(of: row.item.sealedClass)
        return (row.id, Entry(item: row.item, payload: try sealed.opened(as: row, classKey: classKey)))
    }

    func reading<Value: Sendable>(_ body: @escaping @Sendable (VouchedItems) throws -> Value) async throws -> Value {
        let access: GroupAccess = try await keeper.access()
        let group: Data = keeper.record.id
        return try await database.read { try body(VouchedItems($0, group: group, access: access)) }
    }
}
