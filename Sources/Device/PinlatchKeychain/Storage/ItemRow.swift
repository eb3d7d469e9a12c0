import FoundationEssentials
import PinlatchDeviceOpenSSL

/// An item's place in the store. Each write of an item takes a new, random identity.
struct ItemRow: Sendable {
    static let changed: KeychainError = KeychainError(
        .changedItem,
        "an item's row was changed, or swapped with another; restore a backup, or salvage the rest by an export")

    let group: Data
    let id: Data
    let item: KeychainItem

    /// The authenticated data of a column, which ties it to its group and its row.
    static func context(of column: String, group: Data, id: Data) -> Data {
        Fields.join(plain: [Data(column.utf8), group, id])
    }

    /// The same for a column that the class guards, tied to the class too.
    func context(of column: String) -> Data {
        Self.context(of: "\(column) \(item.protection)", group: group, id: id)
    }
}
