import FoundationEssentials
import PinlatchDeviceOpenSSL

extension FakeAppleDevice {
    /// Answers a `DeviceVerifier`'s challenge as an app does, with its SHA-256 as `clientDataHash`.
    public func attestKey(_ keyID: String, challenge: Data) async throws -> Data {
        try await attestKey(keyID, clientDataHash: challenge.sha256())
    }

    /// An assertion with the data's SHA-256 as `clientDataHash`.
    public func generateAssertion(_ keyID: String, clientData: Data) async throws -> Data {
        try await generateAssertion(keyID, clientDataHash: clientData.sha256())
    }

    /// The three headers with which an app signs a request, as docs/signed-requests.md describes.
    public func signatureHeaders(_ keyID: String, method: RequestMethod, url: URL, body: Data = Data()) async throws
        -> HeaderFields
    {
        try await SignatureDraft.headers(
            method: method, url: url, body: body, keyID: keyID, algorithm: nil, created: now(), nonce: UUID().uuidString
        ) { try await generateAssertion(keyID, clientData: $0) }
    }
}
