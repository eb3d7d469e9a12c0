import CPinlatchOpenSSL
import FoundationEssentials
import PinlatchSupport

/// An `X509_CRL` object.
///
/// `@unchecked Sendable`: it is never changed after it is made, but for the sorting of its entries at the first
/// look-up, which `signers` locks.
package final class ParsedRevocationList: @unchecked Sendable {
    package let thisUpdate: Date
    package let nextUpdate: Date?
    /// What kind of list this is, if it is one that we can't apply.
    package let unsupportedKind: String?
    /// What a list shares with those that replace it.
    package let series: Series

    /// One key of one CA, and one scope.
    package struct Series: Hashable, Sendable {
        package let issuer: NameHash
        fileprivate let keyIdentifier: Data?
        fileprivate let distributionPoint: Data?
    }

    private let pointer: OpaquePointer
    private let scope: RevocationScope
    /// The keys under which the signature has verified. Each check hashes the whole list, which may be megabytes.
    private let signers: Locked<Set<Data>> = .init([])

    package init(der: Data) throws(OpenSSLError) {
        let list: OpaquePointer = try decodeDER("the CRL", from: der, free: X509_CRL_free) { d2i_X509_CRL(nil, $0, $1) }
        do throws(OpenSSLError) {
            let next: UnsafePointer<ASN1_TIME>? = X509_CRL_get0_nextUpdate(list)
            nextUpdate = Date(asn1: next)
            guard let this = Date(asn1: X509_CRL_get0_lastUpdate(list)), next == nil || nextUpdate != nil else {
                throw OpenSSLError("read the CRL's dates")
            }
            thisUpdate = this
            let fields: [ExtensionField] = ExtensionField.list(count: X509_CRL_get_ext_count(list)) {
                X509_CRL_get_ext(list, $0)
            }
            guard Set(fields.map(\.oid)).count == fields.count else {
                throw OpenSSLError("read the CRL: it has one extension twice")
            }
            let point: Data? = fields.first { $0.oid == Self.issuingDistributionPoint }?.value
            scope = if let point { try RevocationScope(der: point) } else { RevocationScope() }
            series = Series(
                issuer: NameHash(X509_CRL_get_issuer(list)),
                keyIdentifier: fields.first { $0.oid == Self.authorityKeyIdentifier }?.value, distributionPoint: point)
            unsupportedKind =
                scope.unsupportedKind ?? Self.unsupportedKind(of: fields) ?? Self.unsupportedEntry(in: list)
        } catch {
            X509_CRL_free(list)
            throw error
        }
        pointer = list
    }

    deinit { X509_CRL_free(pointer) }

    package var issuer: String { ParsedCertificate.text(of: X509_CRL_get_issuer(pointer)) }

    package var signatureHash: String {
        var algorithm: UnsafePointer<X509_ALGOR>?
        X509_CRL_get0_signature(pointer, nil, &algorithm)
        return signatureHashName(of: algorithm)
    }

    /// Whether it is issued under the certificate's name. No signature is checked.
    package func bearsName(of authority: ParsedCertificate) -> Bool {
        discardingErrors { X509_NAME_cmp(X509_CRL_get_issuer(pointer), X509_get_subject_name(authority.pointer)) } == 0
    }

    /// Whether its authorityKeyIdentifier says that a key other than the certificate's signed it.
    package func namesOtherKey(than authority: ParsedCertificate) -> Bool {
        discardingErrors {
            guard let raw = X509_CRL_get_ext_d2i(pointer, NID_authority_key_identifier, nil, nil) else { return false }
            let field: UnsafeMutablePointer<AUTHORITY_KEYID> = raw.assumingMemoryBound(to: AUTHORITY_KEYID.self)
            defer { AUTHORITY_KEYID_free(field) }
            guard let named = field.pointee.keyid, let own = X509_get0_subject_key_id(authority.pointer) else {
                return false
            }
            return ASN1_OCTET_STRING_cmp(named, own) != 0
        }
    }

    package func isSigned(by authority: ParsedCertificate) -> Bool {
        guard let key = try? authority.subjectPublicKeyInfo() else { return false }
        return signers.withLock { signers in
            if signers.contains(key) { return true }
            guard discardingErrors({ X509_get0_pubkey(authority.pointer).map { X509_CRL_verify(pointer, $0) } }) == 1
            else { return false }
            signers.insert(key)
            return true
        }
    }

    /// Whether the certificate would be listed here, had this list's issuer revoked it.
    package func covers(_ certificate: ParsedCertificate) -> Bool { scope.covers(certificate) }

    /// The entry for the certificate's serial number.
    package func record(of certificate: ParsedCertificate) -> RevocationRecord? {
        var entry: OpaquePointer?
        let found: Int32 = signers.withLock { _ in
            discardingErrors { X509_CRL_get0_by_serial(pointer, &entry, X509_get0_serialNumber(certificate.pointer)) }
        }
        guard found != 0, let entry else { return nil }
        return discardingErrors {
            let reason: UnsafeMutablePointer<ASN1_ENUMERATED>? = X509_REVOKED_get_ext_d2i(
                entry, NID_crl_reason, nil, nil)?.assumingMemoryBound(to: ASN1_ENUMERATED.self)
            defer { ASN1_ENUMERATED_free(reason) }
            return RevocationRecord(
                date: Date(asn1: X509_REVOKED_get0_revocationDate(entry)),
                code: reason.map { ASN1_ENUMERATED_get($0) } ?? -1)
        }
    }
}

extension ParsedRevocationList {
    private static let deltaIndicator: String = "2.5.29.27"
    private static let issuingDistributionPoint: String = "2.5.29.28"
    private static let authorityKeyIdentifier: String = "2.5.29.35"

    private static func unsupportedKind(of fields: [ExtensionField]) -> String? {
        if fields.contains(where: { $0.oid == deltaIndicator }) { return "a delta CRL" }
        return fields.first { $0.isCritical && $0.oid != issuingDistributionPoint }
            .map { "a CRL with the critical extension \($0.name)" }
    }

    /// One such entry bars the whole list (RFC 5280 §5.3).
    private static func unsupportedEntry(in list: OpaquePointer) -> String? {
        for index in 0..<max(0, pinlatch_CRL_entry_count(list)) {
            let entry: OpaquePointer? = pinlatch_CRL_entry(list, index)
            if X509_REVOKED_get_ext_by_NID(entry, NID_certificate_issuer, -1) >= 0 { return "an indirect CRL" }
            guard X509_REVOKED_get_ext_by_critical(entry, 1, -1) >= 0 else { continue }
            return ExtensionField.list(count: X509_REVOKED_get_ext_count(entry)) { X509_REVOKED_get_ext(entry, $0) }
                .first(where: \.isCritical).map { "a CRL with the critical entry extension \($0.name)" }
        }
        return nil
    }
}
