import FoundationEssentials

/// Apple's answer to a request for a new receipt.
public struct ReceiptRefresh: Hashable, Sendable {
    /// The kind of an answer. Later releases may add kinds.
    public struct Outcome: Hashable, Sendable, CustomStringConvertible {
        /// The outcome's name, such as `too-early`.
        public let description: String

        /// There is a new receipt.
        public static let refreshed: Self = Self(description: "refreshed")
        /// The old receipt's "not before" time has not come. Keep it, and ask again then.
        public static let tooEarly: Self = Self(description: "too-early")
        /// Apple has no data for the receipt.
        public static let noData: Self = Self(description: "no-data")
    }

    /// What Apple answered.
    public let outcome: Outcome
    /// The new receipt, not yet verified. Nil unless the outcome is `refreshed`.
    public let receipt: Data?
}
