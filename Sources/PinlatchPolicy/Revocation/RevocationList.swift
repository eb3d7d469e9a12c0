import Foundation
import PinlatchSupport

/// A well-formed certificate revocation list (RFC 5280 §5). Having one says nothing about who signed it.
///
/// `PinlatchTrust` adds the functions that read one, since OpenSSL does the reading.
public struct RevocationList: Hashable, Sendable {
    /// The list's DER encoding.
    public let der: Data

    /// Where `PinlatchTrust` keeps the parsed list, so that no handshake parses it again.
    package let reading: Locked<(any Sendable)?> = Locked(nil)

    package init(der: Data) { self.der = der }

    /// Two lists are equal when their encodings are.
    public static func == (left: Self, right: Self) -> Bool { left.der == right.der }

    /// Hashes the encoding.
    public func hash(into hasher: inout Hasher) { hasher.combine(der) }
}
