import PinlatchOpenSSL

/// A certificate and its private key, with which the client proves itself to a server.
///
/// The key can't be read back, and is in no description or mirror.
public struct ClientIdentity: Hashable, Sendable, CustomStringConvertible, CustomReflectable {
    /// The client's own certificate.
    public let certificate: X509Certificate
    /// The certificates that are sent after it.
    public let intermediates: [X509Certificate]
    /// What a handshake presents.
    package let credential: ClientCredential

    /// The certificates as they are sent, the client's own first.
    public var chain: [X509Certificate] { [certificate] + intermediates }

    /// Names the certificate's subject and the hash of its public key.
    public var description: String { "ClientIdentity(\(certificate.subject), \(certificate.keyHash))" }

    /// Shows the certificates only.
    public var customMirror: Mirror { Mirror(self, children: ["chain": chain]) }

    /// Two identities are equal when their chains are.
    public static func == (left: Self, right: Self) -> Bool { left.chain == right.chain }

    /// Hashes the client's own certificate.
    public func hash(into hasher: inout Hasher) { hasher.combine(certificate) }
}
