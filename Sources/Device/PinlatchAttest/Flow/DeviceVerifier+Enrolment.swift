import FoundationEssentials
import PinlatchDeviceOpenSSL

extension DeviceVerifier {
    /// Verifies a device's answer to a challenge, and binds its key to the account.
    ///
    /// The challenge is spent whatever the result. A key that this account has already is returned as it is stored.
    ///
    /// - Parameters:
    ///   - attestation: What `attestKey` returned. An Apple device passes it the challenge's SHA-256 as
    ///     `clientDataHash`.
    ///   - challenge: What `issueChallenge` returned.
    ///   - account: The account that the challenge was issued for.
    ///   - admit: Sees the verified key before it is bound, and refuses it by throwing: for its device's bits, say.
    /// - Returns: The key. Its `id` is the one that the device knows it by.
    @discardableResult
    public func enrol(
        attestation: Data, challenge: Data, account: String,
        admit: @Sendable (EnrolledKey) async throws -> Void = { _ in }
    ) async throws -> EnrolledKey {
        let state: Data = try await state(spending: challenge, account: account)
        let key: EnrolledKey = try attestedKey(in: attestation, challenge: challenge, state: state, account: account)
        try await admit(key)
        return try await bind(key)
    }

    /// Binds a key that nothing vouches for, such as a software key that an operator has handed over.
    ///
    /// Nothing shows that the account holds it, or that it can't be copied. Its `kind` is `unattested`. `id` is what
    /// its requests name it by, and defaults to `publicKey.keyID`.
    @discardableResult
    public func register(unattested publicKey: DevicePublicKey, id: String? = nil, account: String) async throws
        -> EnrolledKey
    {
        try Self.check(account: account)
        let id: String = try id ?? publicKey.keyID
        do { _ = try SignatureDraft.quoted(id, as: "a key's ID") } catch { throw AttestationSetupError("\(error)") }
        return try await bind(
            EnrolledKey(
                id: id, account: account, kind: .unattested, publicKey: publicKey, enrolledAt: configuration.now()))
    }

    /// The state, which only this server wrote, says which platform the challenge was for.
    private func attestedKey(in attestation: Data, challenge: Data, state: Data, account: String) throws -> EnrolledKey
    {
        let now: Date = configuration.now()
        if state.isEmpty {
            let verifier: AppAttestVerifier = try appAttest()
            let attested: AppAttestation = try verifier.verifyAttestation(
                attestation, keyID: nil, clientDataHash: challenge.sha256(), at: now)
            return EnrolledKey(
                id: attested.keyID, account: account, kind: EnrolledKey.Kind(verifier.environment),
                publicKey: attested.publicKey, enrolledAt: now, receipt: attested.receipt.data)
        }
        let (trust, server): (EndorsementTrust, RequestTarget) = try endorsements()
        let (key, device): (DevicePublicKey, String) = try trust.verify(
            attestation, challenge: challenge, state: state, server: server, at: now)
        return try EnrolledKey(
            id: key.keyID, account: account, kind: .tpm, publicKey: key, device: device, enrolledAt: now)
    }

    private func bind(_ key: EnrolledKey) async throws -> EnrolledKey {
        if try await store.bind(key) { return key }
        if let device = key.device, try await store.isRevoked(device: device) {
            throw AttestationFailure(.revoked, "this device has been revoked, and can't enrol again")
        }
        guard let bound = try await store.key(id: key.id), bound.account.utf8.elementsEqual(key.account.utf8),
            bound.publicKey == key.publicKey, bound.kind == key.kind
        else {
            throw AttestationFailure(
                .keyTaken, "the key, or its ID, is bound to another account or in another way; make a new key")
        }
        guard !bound.isRevoked else { throw AttestationFailure.revokedKey }
        return bound
    }
}
