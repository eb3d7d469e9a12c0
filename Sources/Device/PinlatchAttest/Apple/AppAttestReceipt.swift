import FoundationEssentials

/// A receipt that has been verified.
public struct AppAttestReceipt: Hashable, Sendable {
    /// Where a receipt came from.
    public struct Kind: NamedCode {
        /// Apple's word for it.
        public let rawValue: String

        /// The kind with this name.
        public init(rawValue: String) { self.rawValue = rawValue }

        /// It came in an attestation.
        public static let attestation: Self = .init(rawValue: "ATTEST")
        /// Apple's server gave it in exchange for an earlier one.
        public static let refreshed: Self = .init(rawValue: "RECEIPT")
    }

    /// The receipt as Apple signed it. Keep it for the next refresh.
    public let data: Data
    /// Where it came from.
    public let type: Kind
    /// About how many keys the app has had attested on the device in 30 days. Only a refreshed receipt has it.
    public let riskMetric: Int?
    /// When Apple made it.
    public let createdAt: Date
    /// The earliest time at which Apple will refresh it. Only a refreshed receipt has it.
    public let notBefore: Date?
    /// The time after which Apple may not refresh it.
    public let expiresAt: Date
}
