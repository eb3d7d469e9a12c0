import FoundationEssentials
import PinlatchDeviceOpenSSL

/// The TPMs that a server believes: those whose makers it trusts, and those that it knows one by one.
public struct EndorsementTrust: Sendable {
    private let roots: [ParsedCertificate]
    private let intermediates: [ParsedCertificate]
    private let keyHashes: Set<SPKIHash>
    private let kinds: Set<EndorsementKind>

    /// Trusts an endorsement key that either `roots` or `keyHashes` vouches for. With neither, it is an error.
    ///
    /// - Parameters:
    ///   - roots: The CAs of TPM makers. One that is not self-signed is trusted without its issuer.
    ///   - intermediates: CAs that may stand between a root and a TPM, which most chips don't store.
    ///   - keyHashes: Endorsement keys that need no certificate.
    ///   - kinds: The kinds of key that `roots` may vouch for. Each of a chip's certified keys counts as a device of its
    ///     own, so with more kinds a chip can shed its bits.
    public init(
        roots: [X509Certificate] = [], intermediates: [X509Certificate] = [], keyHashes: Set<SPKIHash> = [],
        kinds: Set<EndorsementKind> = [.rsa2048]
    ) throws(AttestationSetupError) {
        guard !roots.isEmpty || !keyHashes.isEmpty else {
            throw AttestationSetupError("no TPM would be trusted; give makers' `roots`, or endorsement `keyHashes`")
        }
        guard !kinds.isEmpty else { throw AttestationSetupError("no TPM would be trusted; `kinds` is empty") }
        self.roots = try roots.map(Self.authority)
        self.intermediates = try intermediates.map(Self.authority)
        self.keyHashes = keyHashes
        self.kinds = kinds
    }

    /// The introduced key and its hash, if it is trusted. Nothing shows yet that the device holds it.
    func trustedKey(in introduction: EnrolmentIntroduction, at now: Date) throws -> (EndorsementKey, hash: Data) {
        let key = try EndorsementKey(subjectPublicKeyInfo: introduction.endorsementKey)
        let hash: Data = try key.subjectPublicKeyInfo.sha256()
        if keyHashes.contains(SPKIHash(digest: hash)) { return (key, hash) }
        let unlisted: String = "the endorsement key \(SPKIHash(digest: hash)) is not in `keyHashes`"
        guard !roots.isEmpty else { throw Self.refusal(unlisted) }
        guard kinds.contains(key.kind) else {
            let allowed: String = kinds.map(\.description).sorted().joined(separator: " or ")
            throw Self.refusal("the endorsement key is \(key.kind), and this server's `kinds` has \(allowed)")
        }
        let chain: [ParsedCertificate] = try introduction.certificates.map { bytes in
            guard let read = ParsedCertificate.leading(in: bytes, limit: 1).first else {
                throw AttestationFailure(.malformed, "a certificate in the introduction can't be read")
            }
            return read
        }
        guard let leaf = chain.first else { throw Self.refusal(unlisted + ", and came with no certificate") }
        try checkPath(from: leaf, through: chain.dropFirst(), at: now)
        try Self.checkProfile(of: leaf)
        let certified = try EndorsementKey(subjectPublicKeyInfo: leaf.subjectPublicKeyInfo())
        guard certified == key else { throw Self.refusal("the EK certificate is for another key") }
        return (certified, hash)
    }

    private func checkPath(from leaf: ParsedCertificate, through sent: ArraySlice<ParsedCertificate>, at now: Date)
        throws(AttestationFailure)
    {
        do { try leaf.verifyEndorsementPath(through: intermediates + sent, to: roots, at: now) } catch {
            throw Self.refusal(
                "the EK certificate from \(leaf.issuer) has no valid path to `roots`: "
                    + "\(error.reason), at depth \(error.depth)")
        }
    }

    /// A maker's CA also certifies keys that are outside any TPM, whose holders could open every challenge.
    package static func checkProfile(of leaf: ParsedCertificate) throws(AttestationFailure) {
        let start: String = "the certificate is not an EK certificate: "
        guard !leaf.isAuthority, !leaf.claimsCertificateSigning else { throw refusal(start + "it is a CA's") }
        guard leaf.claimsEndorsementKey else { throw refusal(start + "it lacks the purpose 2.23.133.8.1") }
        guard leaf.mayReceiveSecrets else { throw refusal(start + "its key usage forbids decryption") }
    }

    private static func authority(_ certificate: X509Certificate) throws(AttestationSetupError) -> ParsedCertificate {
        guard let parsed = try? ParsedCertificate(der: certificate.der), parsed.isAuthority else {
            throw AttestationSetupError(
                "\"\(certificate.subject)\" is not a CA; to trust one TPM, put its key's hash in `keyHashes`")
        }
        return parsed
    }

    private static func refusal(_ reason: String) -> AttestationFailure { AttestationFailure(.endorsement, reason) }
}
