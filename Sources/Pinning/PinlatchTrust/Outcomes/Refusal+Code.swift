extension Refusal {
    /// The kind of a refusal. Later releases may add kinds.
    public struct Code: NamedCode {
        /// The code as the command line prints it, such as `pin-mismatch`.
        public let rawValue: String

        /// The code with this spelling.
        public init(rawValue: String) {
            self.rawValue = rawValue
        }

        /// The URL is http, and no exception allows that.
        public static let cleartext: Self = .init(rawValue: "cleartext")
        /// The server speaks no version of TLS that the host's rules allow.
        public static let tlsVersion: Self = .init(rawValue: "tls-version")
        /// The server took none of the suites, groups or signature algorithms that were offered.
        public static let cipherSuite: Self = .init(rawValue: "cipher-suite")
        /// No valid path leads from the server's certificate to a trusted one.
        public static let untrustedChain: Self = .init(rawValue: "untrusted-chain")
        /// The certificate is for another name.
        public static let hostMismatch: Self = .init(rawValue: "host-mismatch")
        /// A certificate on the path has expired, or is not valid yet.
        public static let expired: Self = .init(rawValue: "expired")
        /// A key on the path is too small, or of a kind that is not allowed.
        public static let weakKey: Self = .init(rawValue: "weak-key")
        /// A certificate on the path is signed with a hash weaker than SHA-256.
        public static let weakSignature: Self = .init(rawValue: "weak-signature")
        /// No pin that is in force matches the validated path.
        public static let pinMismatch: Self = .init(rawValue: "pin-mismatch")
        /// Every pin of the host has ended, or every anchor has.
        public static let pinsExpired: Self = .init(rawValue: "pins-expired")
        /// The certificate lacks the SCTs that Certificate Transparency requires, or the log list is too old.
        public static let transparency: Self = .init(rawValue: "transparency")
        /// A key is blocked or a certificate revoked, or a revocation list or staple that is required is no good.
        public static let revoked: Self = .init(rawValue: "revoked")
        /// The policy refuses hosts that it does not list.
        public static let unlistedHost: Self = .init(rawValue: "unlisted-host")
        /// One of the app's own checks refused.
        public static let customCheck: Self = .init(rawValue: "custom-check")
    }
}
