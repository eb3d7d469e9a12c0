import FoundationEssentials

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
}
