import FoundationEssentials
import PinlatchTestOpenSSL

/// A CRL that a test authority made.
public struct TestRevocationList: Hashable, Sendable {
    /// Its DER encoding.
    public let der: Data

    /// It as PEM text.
    public var pem: String { PEMBlock(label: "X509 CRL", der: der).text }

    /// It as a policy in code takes it. No policy can hold a malformed CRL, so one that is always refused stands in for that.
    public let list: RevocationList
}

extension TestAuthority {
    /// Makes a CRL, by default from an hour ago until a week from now. A closure may change any other field.
    public func revocationList(
        revoking certificates: [X509Certificate] = [], thisUpdate: Date = Date(timeIntervalSinceNow: -3600),
        nextUpdate: Date? = Date(timeIntervalSinceNow: 7 * 86_400),
        configure: (inout TestRevocationListTemplate) -> Void = { _ in }
    ) throws(TestKitError) -> TestRevocationList {
        var template = TestRevocationListTemplate(
            entries: certificates.map { TestRevocationListTemplate.Entry($0, date: thisUpdate) }, key: key)
        configure(&template)
        return try TestKitError.wrapping {
            let der: Data = try template.encoded(issuer: certificate, thisUpdate: thisUpdate, nextUpdate: nextUpdate)
            let endless = TestRevocationListTemplate(entries: [], key: key)
            let list: RevocationList =
                try (try? RevocationList(der: der))
                ?? RevocationList(der: endless.encoded(issuer: certificate, thisUpdate: thisUpdate, nextUpdate: nil))
            return TestRevocationList(der: der, list: list)
        }
    }
}
