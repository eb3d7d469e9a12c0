import FoundationEssentials
import PinlatchDeviceOpenSSL
import PinlatchSQLite

/// A group's items within a transaction, held to the rosters whose keys are at hand. So what a weaker key removed,
/// renamed or planted is an error, and a change needs the item's own tier.
struct VouchedItems {
    let table: ItemTable
    private let openTier: KeychainProtection.Tier
    private var rosters: [KeychainProtection.Tier: Roster] = [:]

    private static let missing: KeychainError = .init(
        .changedIndex,
        "an item was removed without its passphrase; restore a backup, delete it by name, or salvage the rest by an export"
    )
    private static let planted: KeychainError = .init(
        .wrongProtection, "the item was put in another's place without the passphrase; delete it, or restore a backup")

    init(_ transaction: SQLiteTransaction, group: Data, access: GroupAccess) throws {
        table = try ItemTable(transaction, group: group, keys: access.metadata)
        openTier = access.openTier
        for (tier, key) in access.rosterKeys {
            rosters[tier] = try Roster(transaction, key: key, isDemanded: access.demandsRosters)
        }
    }

    /// Gives a new group, or one of format 1, its rosters. Those that are there stay, or putting an old record back
    /// would have them made anew from what was planted. A damaged row is left out, and stops nothing.
    static func startRosters(_ transaction: SQLiteTransaction, group: Data, keys: GroupKeys) throws {
        let table = try ItemTable(transaction, group: group, keys: keys.metadata)
        // A deleted row that was put back is not in the index.
        let rows: [ItemRow] = try table.readableRows().rows.filter { row in
            try unlessDamaged { try table.row(named: row.item.name)?.id == row.id } ?? true
        }
        for (tier, key) in try keys.rosterKeys() where try Roster(transaction, key: key, isDemanded: false) == nil {
            let roster = try Roster(starting: transaction, key: key)
            for row in rows where row.tier == tier { try roster.add(row) }
        }
    }

    func rows(matching query: KeychainQuery) throws -> [ItemRow] {
        let rows: [ItemRow] = try table.rows(matching: query)
        for row in rows where try !isVouchedFor(row) { throw Self.planted }
        if let name = query.name, rows.isEmpty, try table.row(named: name) == nil {
            for roster in rosters.values where try roster.item(named: name) != nil { throw Self.missing }
        }
        if query == .all {
            for (tier, roster) in rosters where try roster.count() != rows.count(where: { $0.tier == tier }) {
                throw Self.missing
            }
        }
        return rows
    }

    func row(named name: String) throws -> ItemRow? { try rows(matching: KeychainQuery(name: name)).first }

    /// The rows that can be read without the index, less those that a roster shows to be planted. Of one name, the newest.
    func salvage() throws -> Salvage {
        let (found, stored): ([ItemRow], Int) = try table.readableRows()
        var newest: [Data: (row: ItemRow, sealed: SealedValue)] = [:]
        var unverified: Set<Data> = []
        for row in found.sorted(by: { $0.item.modified < $1.item.modified }) {
            let verdict: Bool? = try unlessDamaged { try isVouchedFor(row) }
            guard verdict != false, let sealed = try unlessDamaged({ try table.sealedValue(of: row) }) else { continue }
            newest[Data(row.item.name.utf8)] = (row, sealed)
            if verdict == nil { unverified.insert(row.id) }
        }
        let lost: [Int] = try rosters.map { tier, roster in
            max(0, (try unlessDamaged(roster.count) ?? 0) - newest.values.count { $0.row.tier == tier })
        }
        return Salvage(
            rows: Array(newest.values), expected: max(stored, newest.count + lost.reduce(0, +)), unverified: unverified)
    }

    private func isVouchedFor(_ row: ItemRow) throws -> Bool {
        try rosters.allSatisfy { tier, roster in
            try tier < row.tier || roster.item(named: row.item.name) == (tier == row.tier ? row.fingerprint : nil)
        }
    }

    func insert(_ entry: Entry, classKey: WipedBytes) throws {
        let row: ItemRow = try table.insert(entry, classKey: classKey)
        try rosters[row.tier]?.add(row)
    }

    /// Removes whatever has the name, vouched for or not, and its place in the rosters. False if there was nothing.
    @discardableResult
    func remove(name: String) throws -> Bool {
        let row: ItemRow? = try table.row(named: name)
        if let row {
            guard row.tier <= openTier else { throw KeyKeeper.locked(row.tier) }
            try table.remove(row)
        }
        let found: [Bool] = try rosters.filter { $0.key <= openTier }.map { try $0.value.remove(name: name) }
        return row != nil || found.contains(true)
    }
}

/// The rows for an export.
struct Salvage: Sendable {
    let rows: [(row: ItemRow, sealed: SealedValue)]
    /// How many there should be.
    let expected: Int
    /// The IDs of those whose roster is broken.
    var unverified: Set<Data> = []
}
