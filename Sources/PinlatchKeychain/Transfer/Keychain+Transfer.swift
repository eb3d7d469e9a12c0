import Foundation
import PinlatchKeys
import PinlatchSupport

extension Keychain {
    /// Encrypts all of the group's items but the device-only ones. Their classes must be open.
    ///
    /// An item with a passphrase of its own keeps it, and that passphrase is not needed here.
    public func exportItems(passphrase: SecretBytes) async throws -> KeychainExport {
        try await translating {
            let all: [(row: ItemRow, sealed: SealedValue)] = try await reading { table in
                try table.rows(matching: .all).sorted { $0.item.name < $1.item.name }
                    .map { ($0, try table.sealedValue(of: $0)) }
            }
            let portable: [(row: ItemRow, sealed: SealedValue)] = all.filter { !$0.row.item.isDeviceOnly }
            let items: [KeychainItem] = portable.map(\.row.item)
            let classKeys: ClassKeys = try await keeper.keys(of: items)
            let entries: [Entry] = try await BlockingQueue().run {
                try portable.map { row, sealed in
                    Entry(item: row.item, payload: try sealed.opened(as: row, classKey: classKeys.key(of: row.item)))
                }
            }
            return KeychainExport(
                data: try await ExportFormat.seal(entries, passphrase: passphrase, configuration), items: items,
                leftOut: all.map(\.row.item).filter(\.isDeviceOnly))
        }
    }

    /// Adds all of an export's items, or none, and returns them. They keep their classes, attributes and dates.
    ///
    /// - Parameters:
    ///   - export: What `exportItems` made.
    ///   - passphrase: The export's passphrase.
    ///   - replacingExisting: Whether an item takes the place of one with its name. By default that is an error.
    @discardableResult
    public func importItems(from export: Data, passphrase: SecretBytes, replacingExisting: Bool = false) async throws
        -> [KeychainItem]
    {
        let entries: [Entry] = try await Self.entries(in: export, passphrase: passphrase)
        try await insert(entries, replacingExisting: replacingExisting)
        return entries.map(\.item)
    }

    package static func entries(in export: Data, passphrase: SecretBytes) async throws -> [Entry] {
        try await translating { try await ExportFormat.open(export, passphrase: passphrase) }
    }
}
