import FoundationEssentials
import PinlatchDeviceOpenSSL

/// A request's signature (RFC 9421) that covers the method, the URL and this body. It is not yet known to be anyone's.
package struct RequestSignature: Sendable {
    package let keyID: String
    package let nonce: String
    /// Both dates lie in the years 1970 to 9999.
    package let created: Date
    package let expires: Date?
    /// What the signer must have signed.
    package let base: Data
    package let signature: Data
    /// The `alg` parameter, if there is one.
    package let algorithm: String?

    package init(method: String, targetURI: String, headers: [(name: String, value: String)], body: Data)
        throws(AttestationFailure)
    {
        guard let inputs = try StructuredField("Signature-Input", in: headers),
            let signatures = try StructuredField("Signature", in: headers)
        else {
            throw AttestationFailure(.unsigned, "the request lacks Signature-Input or Signature; sign it (RFC 9421)")
        }
        let input = try SignatureInput(choosingFrom: inputs)
        guard case .bytes(let signature)? = signatures.item(input.label, among: signatures.members)?.value else {
            throw AttestationFailure(.malformed, "Signature has no bytes under the label that Signature-Input uses")
        }
        try Self.checkDigest(of: body, in: headers)
        base = try input.base(method: method, targetURI: targetURI, headers: headers)
        self.signature = signature
        keyID = input.keyID
        nonce = input.nonce
        algorithm = input.algorithm
        created = input.created
        expires = input.expires
    }

    /// The key decides the algorithm, and `alg` may only agree (RFC 9421 §3.2).
    package func checkSignature(by key: DevicePublicKey) throws(AttestationFailure) {
        if let algorithm, algorithm != SignatureDraft.algorithm {
            throw AttestationFailure(.signature, "`alg` is \(algorithm); this key signs by \(SignatureDraft.algorithm)")
        }
        guard signature.count == P256Signature.rawSize else {
            throw AttestationFailure(
                .signature, "the signature has \(signature.count) bytes; send r and s in 32 bytes each, not DER")
        }
        guard let der = try? P256Signature.der(fromRaw: signature), key.isValidSignature(der, for: base) else {
            throw AttestationFailure(
                .signature,
                "the signature is not this key's for this method, URL and headers; "
                    + "if nothing was changed on the way, check the server's public URL")
        }
    }

    /// Each digest of a known kind must match, and there must be one (RFC 9530 §2).
    private static func checkDigest(of body: Data, in headers: [(name: String, value: String)])
        throws(AttestationFailure)
    {
        guard let field = try StructuredField("Content-Digest", in: headers) else {
            throw AttestationFailure(.contentDigest, "the request has no Content-Digest; send one, even with no body")
        }
        let sha256: StructuredField.Item? = field.item("sha-256".utf8, among: field.members)
        let sha512: StructuredField.Item? = field.item("sha-512".utf8, among: field.members)
        guard sha256 != nil || sha512 != nil else {
            throw AttestationFailure(.contentDigest, "Content-Digest has neither sha-256 nor sha-512; send one of them")
        }
        if let sha256 { try check(sha256, equals: try? body.sha256()) }
        if let sha512 { try check(sha512, equals: try? body.sha512()) }
    }

    private static func check(_ stated: StructuredField.Item, equals digest: Data?) throws(AttestationFailure) {
        guard case .bytes(let bytes) = stated.value, bytes == digest else {
            throw AttestationFailure(
                .contentDigest, "the body does not match Content-Digest; pass it on whole, and not yet decompressed")
        }
    }
}
