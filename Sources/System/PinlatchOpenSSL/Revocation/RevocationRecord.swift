import CPinlatchOpenSSL
import FoundationEssentials

/// When and why a certificate was revoked.
package struct RevocationRecord: Sendable {
    package let date: Date?
    /// A CRLReason (RFC 5280 §5.3.1), or a negative number if none is given.
    let code: Int

    package var reason: String? { code < 0 ? nil : String(cString: OCSP_crl_reason_str(code)) }
    /// A hold is the one revocation that its issuer may lift.
    package var isHold: Bool { code == CRL_REASON_CERTIFICATE_HOLD }
}
