import CPinlatchOpenSSL

/// What the name constraints extension says, as far as OpenSSL's own check leaves it to us.
package struct NameConstraints {
    /// RFC 5280 §4.2.1.10 forbids an extension with no subtrees, and a list with none.
    package let hasEmptyPart: Bool
    package let excludedDomains: [String]
}

extension ParsedCertificate {
    /// Whether basic constraints are present and say CA.
    package var isAuthority: Bool { extensionFlags & UInt32(EXFLAG_CA) != 0 }

    /// Whether a key usage is present and has `keyCertSign`.
    package var claimsCertificateSigning: Bool {
        extensionFlags & UInt32(EXFLAG_KUSAGE) != 0 && X509_get_key_usage(pointer) & UInt32(KU_KEY_CERT_SIGN) != 0
    }

    package var hasSubject: Bool { X509_NAME_entry_count(X509_get_subject_name(pointer)) > 0 }

    package var hasCriticalAlternativeNames: Bool {
        X509_get_ext(pointer, X509_get_ext_by_NID(pointer, NID_subject_alt_name, -1))
            .map { X509_EXTENSION_get_critical($0) == 1 } ?? false
    }

    package var hasMalformedAuthorityAccess: Bool {
        var status: Int32 = 0
        let access: UnsafeMutableRawPointer? = discardingErrors {
            X509_get_ext_d2i(pointer, NID_info_access, &status, nil)
        }
        defer { AUTHORITY_INFO_ACCESS_free(OpaquePointer(access)) }
        // The status is -1 when the extension is absent.
        return access == nil && status != -1
    }

    package var nameConstraints: NameConstraints? {
        guard let raw = discardingErrors({ X509_get_ext_d2i(pointer, NID_name_constraints, nil, nil) }) else {
            return nil
        }
        let constraints: UnsafeMutablePointer<NAME_CONSTRAINTS> = raw.assumingMemoryBound(to: NAME_CONSTRAINTS.self)
        defer { NAME_CONSTRAINTS_free(constraints) }
        // A count is -1 when its list is absent.
        let permitted: Int32 = pinlatch_subtree_count(constraints.pointee.permittedSubtrees)
        let excluded: Int32 = pinlatch_subtree_count(constraints.pointee.excludedSubtrees)
        let domains: [String] = (0..<max(0, excluded)).compactMap { index in
            guard let base = pinlatch_subtree_base(constraints.pointee.excludedSubtrees, index),
                case .dns(let name) = AlternativeName(base)
            else { return nil }
            return name
        }
        return NameConstraints(
            hasEmptyPart: permitted == 0 || excluded == 0 || max(permitted, excluded) < 0, excludedDomains: domains)
    }

    /// The most names that OpenSSL may hold against each name constraint above it.
    package var nameCount: Int {
        discardingErrors {
            Int(X509_NAME_entry_count(X509_get_subject_name(pointer))) + Int(pinlatch_alternative_name_count(pointer))
        }
    }

    package var nameConstraintCount: Int { discardingErrors { Int(pinlatch_name_constraint_count(pointer)) } }

    /// Its policies and policy mappings.
    package var policyCount: Int { discardingErrors { Int(pinlatch_policy_count(pointer)) } }

    private var extensionFlags: UInt32 { discardingErrors { X509_get_extension_flags(pointer) } }
}
