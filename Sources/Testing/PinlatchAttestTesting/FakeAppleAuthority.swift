import FoundationEssentials

/// Stands in for Apple's certificate authorities. Each has new keys, and any number of fake devices may share one.
public struct FakeAppleAuthority: Sendable {
    /// What a verifier must be given to accept its devices.
    public let roots: AppAttestRoots

    package let attestationRoot: FakeCertificate
    package let attestationIssuer: FakeCertificate
    package let receiptRoot: FakeCertificate
    package let receiptIssuer: FakeCertificate
    package let receiptSigner: FakeCertificate

    /// Makes a root for attestations and another for receipts, as Apple has.
    public init() throws(AttestationSetupError) {
        func authority(_ name: String, under issuer: FakeCertificate?) throws -> FakeCertificate {
            try FakeCertificate(name, issuer: issuer, extensions: FakeCertificate.authority)
        }
        do {
            attestationRoot = try authority("Fake App Attestation Root CA", under: nil)
            attestationIssuer = try authority("Fake App Attestation CA", under: attestationRoot)
            receiptRoot = try authority("Fake Receipt Root CA", under: nil)
            receiptIssuer = try authority("Fake Receipt CA", under: receiptRoot)
            var marked: [String: String] = FakeCertificate.leaf
            marked[AppAttestVerifier.receiptSignerOID] = "DER:0500"
            receiptSigner = try FakeCertificate("Fake Receipt Signing", issuer: receiptIssuer, extensions: marked)
            roots = try AppAttestRoots(
                attestations: X509Certificate(der: attestationRoot.der), receipts: X509Certificate(der: receiptRoot.der)
            )
        } catch { throw AttestationSetupError("\(error)") }
    }
}
