import FoundationEssentials
import PinlatchDeviceOpenSSL
import PinlatchSQLite
import PinlatchSupport

/// One access group's items, within a transaction.
struct ItemTable {
    private let transaction: SQLiteTransaction
    private let group: Data
    private let attributeKey: WipedBytes
    private let index: KeyedIndex

    init(_ transaction: SQLiteTransaction, group: Data, keys: MetadataKeys) throws {
        self.transaction = transaction
        self.group = group
        attributeKey = keys.attributes
        index = try KeyedIndex(transaction: transaction, key: keys.index)
    }

    /// The index only proposes. What an item's own, authenticated attributes say decides.
    func rows(matching query: KeychainQuery) throws -> [ItemRow] {
        let wanted: Set<Data> = try index.tokens(for: query.terms)
        let (token, ids): (Data, [Data]) = try index.candidates(forRarestOf: wanted)
        // An earlier count that was put back is authentic too.
        if query == .all, try Set(ids) != Set(storedIDs()) {
            for id in ids { _ = try row(id) }
            throw KeyedIndex.changed
        }
        return try ids.compactMap { id in
            let row: ItemRow = try row(id)
            let own: Set<Data> = try index.tokens(for: row.item.terms)
            guard own.contains(token) else { throw KeyedIndex.changed }
            return own.isSuperset(of: wanted) ? row : nil
        }
    }

    func row(named name: String) throws -> ItemRow? { try rows(matching: KeychainQuery(name: name)).first }

    /// The rows that can be read without the index, and how many there should be.
    func readableRows() throws -> (rows: [ItemRow], expected: Int) {
        let ids: [Data] = try storedIDs()
        return (
            try ids.compactMap { id in try unlessDamaged { try row(id) } },
            max(ids.count, try unlessDamaged(index.total) ?? 0)
        )
    }

    func sealedValue(of row: ItemRow) throws -> SealedValue {
        let found: [[SQLValue]] = try transaction.rows(
            "SELECT row_key, value FROM items WHERE id = ?", [.blob(row.id)])
        guard let key = found.first?[0].blob, let value = found.first?[1].blob else { throw ItemRow.changed }
        return SealedValue(rowKey: key, value: value)
    }

    func insert(_ entry: Entry, classKey: WipedBytes) throws -> ItemRow {
        let id: Data = try WipedBytes.random(count: 16).data
        let attributes: Data = try attributeKey.encrypt(entry.item.encoded, context: attributeContext(id))
        let row = ItemRow(group: group, id: id, item: entry.item, sealedAttributes: attributes)
        let sealed = try SealedValue(entry.payload, as: row, classKey: classKey)
        try transaction.change(
            "INSERT INTO items VALUES (?, ?, ?, ?, ?)",
            [row.id, group, attributes, sealed.rowKey, sealed.value].map(SQLValue.blob))
        for token in try index.tokens(for: row.item.terms) { try index.add(row.id, under: token) }
        return row
    }

    func remove(_ row: ItemRow) throws {
        try transaction.change("DELETE FROM items WHERE id = ?", [.blob(row.id)])
        for token in try index.tokens(for: row.item.terms) { try index.remove(row.id, under: token) }
    }

    private func storedIDs() throws -> [Data] {
        try transaction.rows("SELECT id FROM items WHERE access_group = ?", [.blob(group)]).map { $0[0].blob ?? Data() }
    }

    private func row(_ id: Data) throws -> ItemRow {
        let sql: String = "SELECT access_group, attributes FROM items WHERE id = ?"
        guard let found = try transaction.rows(sql, [.blob(id)]).first else { throw KeyedIndex.changed }
        guard found[0].blob == group, let sealed = found[1].blob,
            let attributes = try attributeKey.decrypt(sealed, context: attributeContext(id))
        else { throw ItemRow.changed }
        return ItemRow(group: group, id: id, item: try KeychainItem(decoding: attributes), sealedAttributes: sealed)
    }

    private func attributeContext(_ id: Data) -> Data { ItemRow.context(of: "attributes", group: group, id: id) }
}

/// An item's place in the store. Each write of an item takes a new, random identity.
struct ItemRow: Sendable {
    static let changed: KeychainError = .init(
        .changedItem,
        "an item's row was changed, or swapped with another; restore a backup, or salvage the rest by an export")

    let group: Data
    let id: Data
    let item: KeychainItem
    let sealedAttributes: Data

    var tier: KeychainProtection.Tier { item.sealedClass.tier }
    /// Covers the name and attributes, which every open class could rewrite, and through the ID the value.
    var fingerprint: Data { get throws { try Fields.join(plain: [id, sealedAttributes]).sha256() } }

    /// The authenticated data of a column, which ties it to its group and its row.
    static func context(of column: String, group: Data, id: Data) -> Data {
        Fields.join(plain: [Data(column.utf8), group, id])
    }

    /// The same for a column that the class protects, tied to the class too.
    func context(of column: String) -> Data {
        Self.context(of: "\(column) \(item.sealedClass)", group: group, id: id)
    }
}
