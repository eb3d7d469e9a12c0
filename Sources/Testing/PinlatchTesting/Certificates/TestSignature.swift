/// How an issuer signs a certificate. An Ed25519 or Ed448 issuer has only one way, and ignores the hash.
public struct TestSignature: Hashable, Sendable, CustomStringConvertible {
    let digest: String
    var usesPSS: Bool = false

    /// MD5, which is broken. It needs an RSA issuer.
    public static let md5: Self = Self(digest: "MD5")
    /// SHA-1, which is broken.
    public static let sha1: Self = Self(digest: "SHA1")
    /// SHA-224, which is too short for the default rules.
    public static let sha224: Self = Self(digest: "SHA224")
    /// SHA-256.
    public static let sha256: Self = Self(digest: "SHA256")
    /// SHA-384.
    public static let sha384: Self = Self(digest: "SHA384")
    /// SHA-512.
    public static let sha512: Self = Self(digest: "SHA512")

    /// The same hash with RSA-PSS padding, as in `.sha256.pss`. It needs an RSA issuer.
    public var pss: Self { Self(digest: digest, usesPSS: true) }

    /// A short name, such as `SHA256-PSS`.
    public var description: String { digest + (usesPSS ? "-PSS" : "") }
}
