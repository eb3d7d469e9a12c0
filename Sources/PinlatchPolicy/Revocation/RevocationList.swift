import Foundation

/// A well-formed certificate revocation list (RFC 5280 §5). Having one says nothing about who signed it.
///
/// `PinlatchTrust` adds the functions that read one, since OpenSSL does the reading.
public struct RevocationList: Hashable, Sendable {
    /// The list's DER encoding.
    public let der: Data

    package init(der: Data) { self.der = der }
}
