import Foundation
import PinlatchOpenSSL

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
        var headers: HeaderFields = ["Content-Digest": SignatureDraft.contentDigest(sha256: try body.sha256())]
        let draft: SignatureDraft = try SignatureDraft(
            method: method, url: url, headers: headers, covering: ["content-digest"], keyID: keyID, algorithm: nil,
            created: now(), nonce: UUID().uuidString)
        draft.add(signature: try await generateAssertion(keyID, clientData: draft.base), to: &headers)
        return headers
    }
}
