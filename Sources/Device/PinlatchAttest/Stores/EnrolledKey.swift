import FoundationEssentials

/// A device's key, bound to one account.
public struct EnrolledKey: Hashable, Sendable {
    /// What vouched for a key. Later releases may add kinds.
    public struct Kind: RawRepresentable, Hashable, Sendable {
        /// The kind's name, for a store to keep.
        public let rawValue: String

        /// The kind with this name.
        public init(rawValue: String) { self.rawValue = rawValue }

        /// App Attest, in production.
        public static let appAttest: Self = .init(rawValue: "app-attest")
        /// App Attest, in development.
        public static let appAttestDevelopment: Self = .init(rawValue: "app-attest-development")
        /// A TPM whose endorsement key is trusted.
        public static let tpm: Self = .init(rawValue: "tpm")
        /// Nothing: the server registered the key itself.
        public static let unattested: Self = .init(rawValue: "unattested")
    }

    /// What requests name the key by.
    public let id: String
    /// Whose it is.
    public let account: String
    /// What vouched for it.
    public let kind: Kind
    /// Its public half.
    public let publicKey: DevicePublicKey
    /// Names a TPM for good: the SHA-256 of its endorsement key's SubjectPublicKeyInfo, in base64. Nil for other kinds.
    public let device: String?
    /// When it was enrolled.
    public let enrolledAt: Date
    /// The highest counter of an App Attest key's assertions.
    public var counter: UInt32
    /// An App Attest key's latest receipt.
    public var receipt: Data?
    /// Whether it is refused from now on.
    public var isRevoked: Bool

    /// For a store to rebuild what it was given.
    public init(
        id: String, account: String, kind: Kind, publicKey: DevicePublicKey, device: String? = nil, enrolledAt: Date,
        counter: UInt32 = 0, receipt: Data? = nil, isRevoked: Bool = false
    ) {
        self.id = id
        self.account = account
        self.kind = kind
        self.publicKey = publicKey
        self.device = device
        self.enrolledAt = enrolledAt
        self.counter = counter
        self.receipt = receipt
        self.isRevoked = isRevoked
    }
}
