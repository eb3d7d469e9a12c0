import CPinlatchOpenSSL
import FoundationEssentials

/// A name in a subjectAltName extension.
package enum AlternativeName {
    case dns(String)
    case address([UInt8])

    /// Nil for the forms that can't name a server.
    init?(_ name: UnsafePointer<GENERAL_NAME>) {
        switch name.pointee.type {
        case GEN_DNS: self = .dns(String(decoding: Data(asn1: name.pointee.d.dNSName), as: UTF8.self))
        case GEN_IPADD: self = .address(Array(Data(asn1: name.pointee.d.iPAddress)))
        default: return nil
        }
    }
}

extension ParsedCertificate {
    /// Whether a SAN covers the name. The common name never counts, and a wildcard is one whole label.
    package func covers(dnsName: String) -> Bool {
        let flags = UInt32(X509_CHECK_FLAG_NEVER_CHECK_SUBJECT | X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS)
        return discardingErrors { X509_check_host(pointer, dnsName, dnsName.utf8.count, flags, nil) } == 1
            || (dnsName.contains("_") && hasWildcard(over: dnsName))
    }

    /// OpenSSL matches no wildcard where there is an underscore. Like it, we need two labels after the star.
    private func hasWildcard(over dnsName: String) -> Bool {
        let parent = dnsName.drop { $0 != "." }
        guard parent.count(where: { $0 == "." }) >= 2 else { return false }
        let pattern = "*" + parent.lowercased()
        return alternativeNames.contains { name in
            guard case .dns(let text) = name else { return false }
            return text.utf8.allSatisfy { $0 < 0x80 } && text.lowercased() == pattern
        }
    }

    package func covers(address: [UInt8]) -> Bool {
        discardingErrors { X509_check_ip(pointer, address, address.count, 0) } == 1
    }

    package var alternativeNames: [AlternativeName] { alternativeNames(reading: AlternativeName.init) }

    /// The URIs and e-mail addresses, which name no server.
    package var otherAlternativeNames: [(kind: String, text: String)] {
        alternativeNames { name in
            [GEN_URI: "URI", GEN_EMAIL: "email"][name.pointee.type].map {
                ($0, String(decoding: Data(asn1: name.pointee.d.ia5), as: UTF8.self))
            }
        }
    }

    private func alternativeNames<Name>(reading read: (UnsafePointer<GENERAL_NAME>) -> Name?) -> [Name] {
        guard let raw = discardingErrors({ X509_get_ext_d2i(pointer, NID_subject_alt_name, nil, nil) }) else {
            return []
        }
        let names = OpaquePointer(raw)
        defer { GENERAL_NAMES_free(names) }
        return (0..<max(0, pinlatch_sk_GENERAL_NAME_num(names))).compactMap { index in
            pinlatch_sk_GENERAL_NAME_value(names, index).flatMap { read($0) }
        }
    }

    /// Whether the names and key identifiers fit. No signature is checked.
    package func mayBeIssued(by issuer: ParsedCertificate) -> Bool {
        discardingErrors {
            guard X509_NAME_cmp(X509_get_issuer_name(pointer), X509_get_subject_name(issuer.pointer)) == 0 else {
                return false
            }
            guard let own = X509_get0_authority_key_id(pointer), let other = X509_get0_subject_key_id(issuer.pointer)
            else { return true }
            return ASN1_OCTET_STRING_cmp(own, other) == 0
        }
    }

    package var subjectHash: NameHash { NameHash(X509_get_subject_name(pointer)) }
    package var issuerHash: NameHash { NameHash(X509_get_issuer_name(pointer)) }
}
