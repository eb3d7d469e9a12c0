import FoundationEssentials
import PinlatchDeviceKeys
import PinlatchDeviceOpenSSL

extension Keychain {
    /// Adds an item. The arguments are those of `KeychainAddition`. A name that is taken is an error.
    public func add(
        _ value: KeychainValue, named name: String, attributes: [String: String] = [:],
        protection: KeychainProtection? = nil, accessControl: KeychainAccessControl = .unrestricted
    ) async throws {
        try await add([
            KeychainAddition(
                value, named: name, attributes: attributes, protection: protection, accessControl: accessControl)
        ])
    }

    /// Adds all of the items, or none, with one write to the disk.
    public func add(_ additions: [KeychainAddition]) async throws {
        try await translating {
            var entries: [Entry] = []
            for addition in additions {
                entries.append(try await Entry(addition, byDefault: keeper.record.defaultProtection, configuration))
            }
            try await insert(entries, replacingExisting: false)
        }
    }

    /// Changes what is given, and keeps the rest. The item's class must be open, and its new one too.
    ///
    /// - Parameters:
    ///   - name: The item.
    ///   - value: A new value, of the same kind.
    ///   - attributes: All of its attributes from now on.
    ///   - protection: A new class.
    ///   - accessControl: A new passphrase or PIN of its own, or `.unrestricted`.
    ///   - itemPassphrase: Its present passphrase or PIN, if it has one.
    ///   - required: The class that it must be in now, so that a new value can't land in a weaker one.
    public func update(
        named name: String, value: KeychainValue? = nil, attributes: [String: String]? = nil,
        protection: KeychainProtection? = nil, accessControl: KeychainAccessControl? = nil,
        itemPassphrase: SecretBytes? = nil, requiring required: KeychainProtection? = nil
    ) async throws {
        try await translating {
            // The store is not held locked through scrypt or a TPM's work, so updates of one item take turns of their own.
            try await database.editing(subject: name.utf8.reduce(0) { $0 &* 31 &+ $1 }) {
                // Only a deletion or an import can come between.
                for _ in 0..<100 {
                    let (id, old): (Data, Entry) = try await entry(named: name, requiring: required)
                    let kept = KeychainValue(
                        old.item.kind, try await old.value(passphrase: itemPassphrase, configuration),
                        holdsTPMKey: old.item.holdsTPMKey)
                    var item: KeychainItem = old.item
                    item.attributes = attributes ?? item.attributes
                    item.sealedClass = protection ?? item.sealedClass
                    item.modified = Date()
                    let control: KeychainAccessControl =
                        accessControl ?? KeychainAccessControl(method: item.access, secret: itemPassphrase)
                    if try await replace(row: id, with: Entry(item, holding: value ?? kept, control, configuration)) {
                        return
                    }
                }
                throw KeychainError(.busy, "others kept replacing the item; try again")
            }
        }
    }

    /// Deletes an item. Its class must be open, but this needs neither the TPM nor the item's own passphrase.
    public func delete(named name: String) async throws {
        try await translating {
            guard try await writing({ try $0.remove(name: name) }) else { throw KeychainError.noItem }
        }
    }

    /// Deletes all of the items that match, or none, and returns their number.
    @discardableResult
    public func delete(matching query: KeychainQuery) async throws -> Int {
        try await translating {
            try await writing { items in
                let rows: [ItemRow] = try items.table.rows(matching: query)
                for row in rows { try items.remove(name: row.item.name) }
                return rows.count
            }
        }
    }

    func insert(_ entries: [Entry], replacingExisting: Bool) async throws {
        try await translating {
            let classKeys: ClassKeys = try await keeper.keys(of: entries.map(\.item))
            try await writing { items in
                for entry in entries {
                    if replacingExisting {
                        try items.remove(name: entry.item.name)
                    } else if try items.row(named: entry.item.name) != nil {
                        throw KeychainError(.duplicate, "an item of that name exists; update it, or delete it first")
                    }
                    try items.insert(entry, classKey: classKeys.key(of: entry.item))
                }
            }
        }
    }

    /// False if the item is no longer in that row.
    private func replace(row id: Data, with entry: Entry) async throws -> Bool {
        let classKey: WipedBytes = try await keeper.key(of: entry.item.sealedClass)
        return try await writing { items in
            guard try items.row(named: entry.item.name)?.id == id else { return false }
            try items.remove(name: entry.item.name)
            try items.insert(entry, classKey: classKey)
            return true
        }
    }

    private func writing<Value: Sendable>(_ body: @escaping @Sendable (VouchedItems) throws -> Value) async throws
        -> Value
    {
        let access: GroupAccess = try await keeper.access()
        let group: Data = keeper.record.id
        return try await database.write { try body(VouchedItems($0, group: group, access: access)) }
    }
}

/// An item that is to be added.
public struct KeychainAddition: Sendable {
    let value: KeychainValue
    let name: String
    let attributes: [String: String]
    let protection: KeychainProtection?
    let accessControl: KeychainAccessControl

    /// Describes the item.
    ///
    /// - Parameters:
    ///   - value: What to keep, of at most 1 MiB.
    ///   - name: Unique in the access group. It has 1 to 1,024 bytes, and is matched byte for byte.
    ///   - attributes: Up to 64 pairs to find it by, such as a service and an account.
    ///   - protection: By default `whenUnlocked`, or `always` in a group that has no passphrase.
    ///   - accessControl: A passphrase or PIN of its own.
    public init(
        _ value: KeychainValue, named name: String, attributes: [String: String] = [:],
        protection: KeychainProtection? = nil, accessControl: KeychainAccessControl = .unrestricted
    ) {
        self.value = value
        self.name = name
        self.attributes = attributes
        self.protection = protection
        self.accessControl = accessControl
    }
}
