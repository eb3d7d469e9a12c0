import FoundationEssentials
import PinlatchPolicy

/// A signed request for a certificate (PKCS #10, RFC 2986). It holds no secret.
public struct CertificateRequest: Hashable, Sendable {
    /// The request in DER.
    public let derRepresentation: Data

    /// The request in PEM, as most CAs take it.
    public var pemRepresentation: String { PEMBlock(label: "CERTIFICATE REQUEST", der: derRepresentation).text }
}
