import FoundationEssentials

extension AppAttestVerifier {
    /// Real ones have about 200 bytes at most.
    package static let assertionSizeLimit: Int = 1 << 10

    /// Verifies what `DCAppAttestService.generateAssertion` returned.
    ///
    /// - Parameters:
    ///   - object: The assertion.
    ///   - publicKey: The key from the device's attestation.
    ///   - clientData: The data whose SHA-256 the device passed as `clientDataHash`.
    ///   - counter: The counter of the key's last assertion, or 0 before its first.
    public func verifyAssertion(_ object: Data, publicKey: DevicePublicKey, clientData: Data, after counter: UInt32)
        throws(AttestationFailure) -> AppAttestAssertion
    {
        try AttestationFailure.checkSize(of: object, "the assertion", limit: Self.assertionSizeLimit)
        let map = try CBOR(object)
        let signature: Data = try map.bytes("signature", in: "the assertion")
        let data = try AuthenticatorData(
            map.bytes("authenticatorData", in: "the assertion"), hasCredential: false)
        try check(signature, by: publicKey, binds: data, to: clientData)
        try checkApp(of: data)
        try checkBuild(of: data)
        guard data.counter > counter else {
            throw AttestationFailure(
                .counter, "the counter is \(data.counter), and \(counter) has been seen; make a new assertion")
        }
        return AppAttestAssertion(
            counter: data.counter, validationCategory: data.validationCategory, bundleVersion: data.bundleVersion)
    }

    /// The nonce is ECDSA's message, not its digest, so it is hashed once more.
    private func check(_ signature: Data, by key: DevicePublicKey, binds data: AuthenticatorData, to clientData: Data)
        throws(AttestationFailure)
    {
        let clientDataHash: Data = try AttestationFailure.hash(clientData, for: .signature)
        let nonce: Data = try AttestationFailure.hash(data.encoding + clientDataHash, for: .signature)
        guard key.isValidSignature(signature, for: nonce) else {
            throw AttestationFailure(
                .signature, "the key did not sign this data; pass the data's SHA-256 to generateAssertion")
        }
    }
}

/// An assertion that has been verified.
public struct AppAttestAssertion: Hashable, Sendable {
    /// Store it only if it is still above the stored one, in one atomic step, and refuse the assertion if not: two
    /// copies could otherwise both pass.
    public let counter: UInt32
    /// How the app was distributed. Nil before OS 27.
    public let validationCategory: ValidationCategory?
    /// The app's bundle version. Nil before OS 27, and a Mac may leave it out.
    public let bundleVersion: String?
}
