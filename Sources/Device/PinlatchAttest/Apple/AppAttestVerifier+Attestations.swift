import FoundationEssentials

extension AppAttestVerifier {
    /// Verifies what `DCAppAttestService.attestKey` returned, and the receipt in it.
    ///
    /// - Parameters:
    ///   - object: The attestation.
    ///   - keyID: The ID that the device gave for the key, in base64. Nil takes whichever key is attested.
    ///   - clientDataHash: What the device passed to `attestKey`, of any length. Compute it from a one-time challenge
    ///     that this server issued: a value from the client would let it replay an attestation.
    ///   - now: The time at which to judge the certificates and the receipt.
    public func verifyAttestation(_ object: Data, keyID: String?, clientDataHash: Data, at now: Date = Date())
        throws(AttestationFailure) -> AppAttestation
    {
        let parts = try AttestationObject(object)
        try attestationRoot.check(parts.leaf, under: parts.authority, at: now)
        let leaf = try CredentialCertificate(parts.leaf)
        try checkNonce(in: leaf, binds: parts.data, to: clientDataHash)
        let id: String = try checkedID(of: leaf.publicKey, in: parts.data, claimed: keyID)
        try checkApp(of: parts.data)
        try checkUnused(parts.data)
        try checkEnvironment(of: parts.data)
        try leaf.checkAccessPolicy()
        try checkBuild(of: parts.data)
        let receipt: AppAttestReceipt = try checkedFirstReceipt(parts.receipt, of: leaf.publicKey, at: now)
        return AppAttestation(
            keyID: id, publicKey: leaf.publicKey, receipt: receipt, validationCategory: parts.data.validationCategory,
            bundleVersion: parts.data.bundleVersion, platform: leaf.platform, osVersion: leaf.osVersion)
    }

    private func checkNonce(in leaf: CredentialCertificate, binds data: AuthenticatorData, to clientDataHash: Data)
        throws(AttestationFailure)
    {
        guard try leaf.nonce == AttestationFailure.hash(data.encoding + clientDataHash, for: .nonce) else {
            throw AttestationFailure(
                .nonce, "Apple certified other data; check that both ends make the same clientDataHash of the challenge"
            )
        }
    }

    private func checkedID(of key: DevicePublicKey, in data: AuthenticatorData, claimed: String?)
        throws(AttestationFailure) -> String
    {
        let hash: Data = try AttestationFailure.hash(key.x963Representation, for: .keyID)
        guard data.credential?.id == hash, data.credential?.point == key.x963Representation else {
            throw AttestationFailure(.keyID, "the credential is not the key that Apple certified; attest a new key")
        }
        let id: String = hash.base64EncodedString()
        guard claimed == nil || claimed == id else {
            throw AttestationFailure(.keyID, "the attested key's ID is \(id); send the ID that generateKey returned")
        }
        return id
    }

    private func checkUnused(_ data: AuthenticatorData) throws(AttestationFailure) {
        guard data.counter == 0 else {
            throw AttestationFailure(.counter, "the key's counter is \(data.counter), not 0; attest a new key")
        }
    }

    private func checkEnvironment(of data: AuthenticatorData) throws(AttestationFailure) {
        guard data.credential?.aaguid == environment.aaguid else {
            throw AttestationFailure(
                .environment, "the key is not of the \(environment) environment; check the app's App Attest entitlement"
            )
        }
    }

    /// The nonce doesn't cover the receipt, which has its own signature.
    private func checkedFirstReceipt(_ data: Data, of key: DevicePublicKey, at now: Date) throws(AttestationFailure)
        -> AppAttestReceipt
    {
        let receipt: AppAttestReceipt = try verifyReceipt(data, publicKey: key, at: now)
        guard receipt.type == .attestation else {
            throw AttestationFailure(.receipt, "the receipt is of type \(receipt.type), not ATTEST; attest a new key")
        }
        return receipt
    }
}

/// An attestation that has been verified.
public struct AppAttestation: Hashable, Sendable {
    /// The key's ID in base64, as `generateKey` returned it on the device.
    public let keyID: String
    /// The key that signs the device's assertions.
    public let publicKey: DevicePublicKey
    /// The receipt that came with it. Apple exchanges that for one with a risk metric.
    public let receipt: AppAttestReceipt
    /// How the app was distributed. Nil before OS 27.
    public let validationCategory: ValidationCategory?
    /// The app's bundle version. Nil before OS 27, and a Mac may leave it out.
    public let bundleVersion: String?
    /// Such as `iphoneos` or `macosx`. Older systems name none. Apple doesn't document this field.
    public let platform: String?
    /// Such as `17.2.1`. Apple doesn't document this field.
    public let osVersion: String?
}
