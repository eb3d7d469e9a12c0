import CPinlatchOpenSSL
import FoundationEssentials

/// A CMS SignedData (RFC 5652 §5) that holds its content, and has one signer.
package final class SignedMessage {
    private let pointer: OpaquePointer

    /// Reads BER, with definite lengths or not. Nothing is verified yet.
    package init(ber: Data) throws(OpenSSLError) {
        pointer = try decodeDER("the signed message", from: ber, free: CMS_ContentInfo_free) {
            d2i_CMS_ContentInfo(nil, $0, $1)
        }
        guard OBJ_obj2nid(CMS_get0_type(pointer)) == NID_pkcs7_signed,
            OBJ_obj2nid(CMS_get0_eContentType(pointer)) == NID_pkcs7_data, pinlatch_cms_signer_count(pointer) == 1
        else { throw OpenSSLError("read the message as plain data with one signer") }
        guard try digestCount() == 1 else { throw OpenSSLError("read the message as one with one digest algorithm") }
    }

    deinit { CMS_ContentInfo_free(pointer) }

    /// The certificates that came with it. Nothing vouches for them.
    package var certificates: [ParsedCertificate] {
        let stack: OpaquePointer? = discardingErrors { CMS_get1_certs(pointer) }
        defer { pinlatch_sk_X509_free_all(stack) }
        return CertificateStack.contents(of: stack)
    }

    /// The content, and the certificate whose key signed it. Whether to trust that is the caller's to decide.
    package func verified() throws(OpenSSLError) -> (content: Data, signer: ParsedCertificate) {
        let output = try MemoryBuffer()
        let flags = UInt32(CMS_BINARY | CMS_NO_SIGNER_CERT_VERIFY)
        try check(CMS_verify(pointer, nil, nil, nil, output.pointer, flags), "verify the signature")
        let signers: OpaquePointer? = CMS_get0_signers(pointer)
        defer { pinlatch_sk_X509_free(signers) }
        return (output.data, try require(CertificateStack.contents(of: signers).first, "find the signer"))
    }

    /// The list is not signed, and OpenSSL hashes the content once for each entry, recursively. It has no accessor.
    private func digestCount() throws(OpenSSLError) -> Int? {
        let der: Data = try encodeDER("the signed message") { i2d_CMS_ContentInfo(pointer, $0) }
        let signedData = DERElement.sequence(in: der)?.first?.children?.last?.children?.first
        return signedData?.children?.dropFirst().first?.children?.count
    }

    /// The DER of a message that `key` signs over SHA-256, with no signed attributes.
    package static func signing(
        _ content: Data, as signer: ParsedCertificate, key: AsymmetricKey, including others: [ParsedCertificate]
    ) throws(OpenSSLError) -> Data {
        let input = try MemoryBuffer(content)
        let stack = try CertificateStack(others)
        defer { withExtendedLifetime((input, stack, signer, key)) {} }
        let message: OpaquePointer = try require(
            CMS_sign(signer.pointer, key.pointer, stack.pointer, input.pointer, UInt32(CMS_BINARY | CMS_NOATTR)),
            "sign a message")
        defer { CMS_ContentInfo_free(message) }
        return try encodeDER("a signed message") { i2d_CMS_ContentInfo(message, $0) }
    }
}

extension ParsedCertificate {
    /// Whether this key signed it, whichever issuer it names.
    package func isSigned(byKey key: AsymmetricKey) -> Bool {
        withExtendedLifetime(key) { discardingErrors { X509_verify(pointer, key.pointer) } == 1 }
    }

    /// The value of each extension that has this dotted identifier. A sound certificate has one at most.
    package func values(ofExtension oid: String) -> [Data] {
        ExtensionField.list(count: X509_get_ext_count(pointer)) { X509_get_ext(pointer, $0) }
            .filter { $0.oid == oid }.map(\.value)
    }
}
