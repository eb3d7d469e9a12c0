import FoundationEssentials

extension DeviceVerifier {
    /// The two bits of the TPM that holds this key. Nil if they were never set.
    ///
    /// They are kept under its endorsement key, so they outlive the key, the account and a reinstall.
    public func bits(of key: EnrolledKey) async throws -> DeviceBits? {
        try await store.bits(ofDevice: Self.device(of: key))
    }

    /// Sets the bits of the TPM that holds this key, and their month. A nil bit stays as it is, or starts as false.
    public func setBits(of key: EnrolledKey, bit0: Bool? = nil, bit1: Bool? = nil) async throws {
        let month: String = configuration.now().formatted(Date.ISO8601FormatStyle().year().month())
        try await store.setBits(ofDevice: Self.device(of: key), bit0: bit0, bit1: bit1, month: month)
    }

    /// Verifies a receipt that Apple gave in exchange for a key's, and keeps it for the next exchange.
    @discardableResult
    public func update(receipt: Data, ofKey id: String) async throws -> AppAttestReceipt {
        let key: EnrolledKey = try await liveKey(id: id)
        let verified: AppAttestReceipt = try appAttest(for: key).verifyReceipt(
            receipt, publicKey: key.publicKey, at: configuration.now())
        guard try await store.setReceipt(ofKey: key.id, to: verified.data) else {
            throw AttestationFailure(.unknownKey, "the key has been removed from the store")
        }
        return verified
    }

    private static func device(of key: EnrolledKey) throws(AttestationSetupError) -> String {
        guard let device = key.device else {
            throw AttestationSetupError("only a TPM's bits are kept here; for an Apple device use DeviceCheckClient")
        }
        return device
    }
}
