import Foundation

/// A well-formed certificate. Having one says nothing about whether it is trusted.
///
/// The initializers are in `PinlatchTrust`, since OpenSSL does the reading.
public struct X509Certificate: Hashable, Sendable {
    /// The certificate's DER encoding.
    public let der: Data
    /// The hash of its public key, which a key pin names.
    public let keyHash: SPKIHash
    /// Its subject as RFC 4514 writes it, with control characters escaped.
    public let subject: String
    /// Its issuer, in the same form.
    public let issuer: String
    /// The first moment at which it is valid.
    public let notBefore: Date
    /// The last second in which it is valid.
    public let notAfter: Date

    package init(der: Data, keyHash: SPKIHash, subject: String, issuer: String, notBefore: Date, notAfter: Date) {
        self.der = der
        self.keyHash = keyHash
        self.subject = subject
        self.issuer = issuer
        self.notBefore = notBefore
        self.notAfter = notAfter
    }

    /// Two certificates are equal when their encodings are.
    public static func == (left: Self, right: Self) -> Bool { left.der == right.der }

    /// Hashes the key, which equal certificates share.
    public func hash(into hasher: inout Hasher) { hasher.combine(keyHash) }
}

extension [X509Certificate] {
    /// The certificates that issued none of the others, by name: of a chain, the server's own. Of CAs that only
    /// cross-sign each other, all.
    package var withoutIssuers: [X509Certificate] {
        let issuers = Set(lazy.filter { $0.issuer != $0.subject }.map(\.issuer))
        let ends = filter { !issuers.contains($0.subject) }
        return ends.isEmpty ? self : ends
    }
}
