import FoundationEssentials
import PinlatchDeviceKeys
import PinlatchSupport

extension Keychain {
    /// Encrypts all of the group's items but the device-only ones. Their classes must be open.
    ///
    /// An item with a passphrase of its own keeps it, and that passphrase is not needed here.
    ///
    /// - Parameters:
    ///   - passphrase: The export's passphrase.
    ///   - salvaging: Whether to go by the rows and not the index, and to skip and count those that are damaged. A
    ///     deleted row that someone put back is then exported too. By default any damage is an error.
    public func exportItems(passphrase: SecretBytes, salvaging: Bool = false) async throws -> KeychainExport {
        typealias Rows = [(row: ItemRow, sealed: SealedValue)]
        return try await translating {
            let found: Salvage = try await reading { items in
                if salvaging { return try items.salvage() }
                let rows: Rows = try items.rows(matching: .all).map { ($0, try items.table.sealedValue(of: $0)) }
                return Salvage(rows: rows, expected: rows.count)
            }
            let all: Rows = found.rows.sorted { $0.row.item.name < $1.row.item.name }
            let portable: Rows = all.filter { !$0.row.item.isDeviceOnly }
            let classKeys: ClassKeys = try await keeper.keys(of: portable.map(\.row.item))
            let entries: [Entry] = try await BlockingQueue().run {
                try portable.compactMap { row, sealed -> Entry? in
                    func entry() throws -> Entry {
                        Entry(
                            item: row.item, payload: try sealed.opened(as: row, classKey: classKeys.key(of: row.item)))
                    }
                    return try salvaging ? unlessDamaged(entry) : entry()
                }
            }
            let leftOut: [KeychainItem] = all.map(\.row.item).filter(\.isDeviceOnly)
            return KeychainExport(
                data: try await ExportFormat.seal(entries, passphrase: passphrase, configuration),
                items: entries.map(\.item), leftOut: leftOut,
                damagedCount: found.expected - entries.count - leftOut.count,
                unverified: portable.filter { found.unverified.contains($0.row.id) }.map(\.row.item))
        }
    }

    /// Adds all of an export's items, or none, and returns them. They keep their attributes and dates.
    ///
    /// They keep their classes too, but that `always` becomes `afterFirstUnlock` in a group that has only a passphrase.
    ///
    /// - Parameters:
    ///   - export: What `exportItems` made.
    ///   - passphrase: The export's passphrase.
    ///   - replacingExisting: Whether an item takes the place of one with its name. By default that is an error.
    ///   - fallback: The class for items that this group could only protect less well. By default they are an error.
    @discardableResult
    public func importItems(
        from export: Data, passphrase: SecretBytes, replacingExisting: Bool = false, fallback: KeychainProtection? = nil
    ) async throws
        -> [KeychainItem]
    {
        let entries: [Entry] = try await translating {
            try await keeper.record.placing(ExportFormat.open(export, passphrase: passphrase), fallback: fallback)
        }
        try await insert(entries, replacingExisting: replacingExisting)
        return entries.map(\.item)
    }
}

extension GroupRecord {
    /// Gives each imported item its own class, or else the next stronger that the group can enforce, or else `fallback`.
    func placing(_ entries: [Entry], fallback: KeychainProtection?) throws(KeychainError) -> [Entry] {
        if let fallback { try checkEnforces(fallback) }
        return try entries.map { entry throws(KeychainError) in
            let own: KeychainProtection = entry.item.sealedClass
            let fitting: KeychainProtection? = [own, .afterFirstUnlock].first {
                $0.tier >= own.tier && (try? checkEnforces($0)) != nil
            }
            guard let chosen = fitting ?? fallback else {
                throw KeychainError(
                    .unenforceable,
                    "the export has items of the class \(own), and this group has no passphrase; use a group that has, "
                        + "or name a weaker class for them (`fallback`, --fallback)")
            }
            var placed: Entry = entry
            placed.item.sealedClass = chosen
            return placed
        }
    }
}

/// An access group's items, encrypted under a passphrase.
public struct KeychainExport: Sendable {
    /// What to keep, and to give to `importItems`.
    public let data: Data
    /// The items in it, sorted by name.
    public let items: [KeychainItem]
    /// The device-only items, which are not in it.
    public let leftOut: [KeychainItem]
    /// How many rows a salvage skipped as damaged, or knows to be lost. Zero for any other export.
    public let damagedCount: Int
    /// The salvaged items that a weaker key may have planted or renamed, since the record that would tell is broken.
    public let unverified: [KeychainItem]
}
