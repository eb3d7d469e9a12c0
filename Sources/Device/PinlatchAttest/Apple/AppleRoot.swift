import FoundationEssentials
import PinlatchDeviceOpenSSL
import PinlatchSupport

/// A root's key, and the one shape of path that Apple issues below it: an authority, then a leaf.
struct AppleRoot: Sendable {
    private let key: AsymmetricKey
    private let step: AttestationFailure.Step

    /// A path that is refused fails at `step`.
    init(_ subjectPublicKeyInfo: Data, step: AttestationFailure.Step) throws(AttestationSetupError) {
        do { key = try AsymmetricKey(subjectPublicKeyInfo: subjectPublicKeyInfo) } catch {
            throw AttestationSetupError("\(error); give a root whose key OpenSSL can read")
        }
        self.step = step
    }

    /// The root's signature comes first, so that no key of a stranger's choosing is used.
    func check(_ leaf: ParsedCertificate, under authority: ParsedCertificate, at now: Date) throws(AttestationFailure) {
        guard authority.isSigned(byKey: key) else {
            throw AttestationFailure(
                step, "the root did not sign the issuer; use a real device, or give a fake's roots")
        }
        guard authority.isAuthority, authority.claimsCertificateSigning else {
            throw refusal("the issuer may not sign certificates")
        }
        guard leaf.isDirectlyIssued(by: authority) else { throw refusal("the issuer did not sign the leaf") }
        guard !leaf.isAuthority else { throw refusal("the leaf is an authority") }
        for (certificate, name) in [(authority, "issuer"), (leaf, "leaf")] {
            guard !certificate.hasUnusableExtension else {
                throw refusal("the \(name) has an extension that is malformed, or critical and unknown")
            }
            guard let start = certificate.notBefore, let end = certificate.notAfter else {
                throw refusal("the \(name) has an unreadable date")
            }
            guard start <= now, now <= end else {
                let period: String = "from \(start.timestamp) to \(end.timestamp)"
                throw AttestationFailure(step, "the \(name) is valid only \(period); get a new one, or check the clock")
            }
        }
    }

    private func refusal(_ cause: String) -> AttestationFailure {
        AttestationFailure(step, "\(cause); send the certificates as Apple issued them")
    }
}
