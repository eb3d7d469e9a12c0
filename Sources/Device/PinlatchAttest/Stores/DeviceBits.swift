/// Two bits that outlive an app's reinstall, and mean what the server chooses.
public struct DeviceBits: Hashable, Sendable {
    /// The first bit.
    public let bit0: Bool
    /// The second bit.
    public let bit1: Bool
    /// The month in which they were last set, in UTC, as `YYYY-MM`.
    public let month: String

    /// For a store to rebuild what it was given.
    public init(bit0: Bool, bit1: Bool, month: String) {
        self.bit0 = bit0
        self.bit1 = bit1
        self.month = month
    }
}
