import FoundationEssentials

/// The SHA-256 hash of a SubjectPublicKeyInfo: the name of a public key.
public struct SPKIHash: Hashable, Sendable, CustomStringConvertible {
    /// The 32 bytes of the hash.
    public let bytes: Data

    package init(digest: Data) {
        bytes = digest
    }

    /// The hash in base64, as `SPKI-SHA256-BASE64` takes it.
    public var base64: String { bytes.base64EncodedString() }

    /// The hash as `sha256/` and its base64.
    public var description: String { "sha256/" + base64 }
}
