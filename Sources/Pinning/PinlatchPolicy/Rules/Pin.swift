import FoundationEssentials

/// A key, or a whole certificate, to look for on a server's verified chain.
public struct Pin: Hashable, Sendable {
    /// Where on the chain a pin may match.
    public enum Position: String, CaseIterable, Sendable {
        /// Anywhere.
        case any
        /// At the server's own certificate.
        case leaf
        /// Above the server's certificate, the anchor included.
        case ca
    }

    /// The hash of the pinned key, or of the pinned certificate's key.
    public let keyHash: SPKIHash
    /// For a whole-certificate pin, the certificate that must be on the chain, byte for byte.
    public let certificate: X509Certificate?
    /// Where the pin may match.
    public let position: Position
    /// When the pin counts.
    public let window: ValidityWindow

    /// Pins the key with this hash, in any spelling that `SPKIHash` reads.
    public init(_ hash: String, position: Position = .any, window: ValidityWindow = .always) throws(InvalidSPKIHash) {
        self.init(key: try SPKIHash(hash), position: position, window: window)
    }

    /// Pins a key. The pin outlives a renewal that keeps the key.
    public init(key: SPKIHash, position: Position = .any, window: ValidityWindow = .always) {
        keyHash = key
        certificate = nil
        self.position = position
        self.window = window
    }

    /// Pins one certificate. Any renewal breaks the pin.
    public init(certificate: X509Certificate, position: Position = .any, window: ValidityWindow = .always) {
        keyHash = certificate.keyHash
        self.certificate = certificate
        self.position = position
        self.window = window
    }
}
