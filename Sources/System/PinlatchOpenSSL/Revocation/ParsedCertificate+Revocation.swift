import CPinlatchOpenSSL
import FoundationEssentials

extension ParsedCertificate {
    /// A certificate with no keyUsage extension may sign anything (RFC 5280 §6.3.3 f).
    package var maySignRevocationLists: Bool {
        discardingErrors { X509_get_key_usage(pointer) } & UInt32(KU_CRL_SIGN) != 0
    }

    /// The purpose must be named: neither a missing extension nor anyExtendedKeyUsage will do (RFC 6960 §4.2.2.2).
    package var maySignOCSPResponses: Bool {
        discardingErrors {
            X509_get_extension_flags(pointer) & UInt32(EXFLAG_XKUSAGE) != 0
                && X509_get_extended_key_usage(pointer) & UInt32(XKU_OCSP_SIGN) != 0
                && X509_get_key_usage(pointer) & UInt32(KU_DIGITAL_SIGNATURE | KU_NON_REPUDIATION) != 0
        }
    }

    /// Whether it has the must-staple extension (RFC 7633).
    package var demandsStaple: Bool { discardingErrors { pinlatch_demands_staple(pointer) } != 0 }

    /// Whether an extension is malformed, or critical and unknown.
    package var hasUnusableExtension: Bool {
        discardingErrors { X509_get_extension_flags(pointer) } & UInt32(EXFLAG_INVALID | EXFLAG_CRITICAL) != 0
    }

    /// Whether it names `issuer`, and that key signed it.
    package func isDirectlyIssued(by issuer: ParsedCertificate) -> Bool {
        mayBeIssued(by: issuer)
            && discardingErrors { X509_get0_pubkey(issuer.pointer).map { X509_verify(pointer, $0) } } == 1
    }
}
