import CPinlatchOpenSSL
import FoundationEssentials

/// An OCSP response that holds an answer (RFC 6960 §4.2.1). Nothing in it is believed yet.
package final class OCSPResponse {
    /// What the response says of one certificate.
    package struct SingleResponse: Sendable {
        package enum Status: Sendable {
            case good
            case revoked(RevocationRecord)
            case unknown
        }

        package let status: Status
        package let thisUpdate: Date
        package let nextUpdate: Date?
        package let extensions: [ExtensionField]

        /// The contents of an extension's OCTET STRING, by its dotted identifier.
        package func extensionValue(oid: String) -> Data? { extensions.first { $0.oid == oid }?.value }
    }

    /// These hashes only name the issuer, under the responder's signature, so SHA-1 is no weakness here.
    private static let identifierHashes: Set<Int32> = [NID_sha1, NID_sha224, NID_sha256, NID_sha384, NID_sha512]

    private let pointer: OpaquePointer

    /// Throws for a response that is malformed, and for a responder's error such as `tryLater`.
    package init(der: Data) throws(OpenSSLError) {
        let envelope: OpaquePointer = try decodeDER("the OCSP response", from: der, free: OCSP_RESPONSE_free) {
            d2i_OCSP_RESPONSE(nil, $0, $1)
        }
        defer { OCSP_RESPONSE_free(envelope) }
        let status: Int32 = discardingErrors { OCSP_response_status(envelope) }
        guard status == OCSP_RESPONSE_STATUS_SUCCESSFUL else {
            let name = String(cString: OCSP_response_status_str(Int(status)))
            throw OpenSSLError("find an answer in the OCSP response: the responder's status is \(name)")
        }
        pointer = try require(OCSP_response_get1_basic(envelope), "read the OCSP response")
    }

    deinit { OCSP_BASICRESP_free(pointer) }

    package var signatureHash: String { signatureHashName(of: OCSP_resp_get0_tbs_sigalg(pointer)) }

    /// The certificates that came with it, which the signature does not cover.
    package var certificates: [ParsedCertificate] { CertificateStack.contents(of: OCSP_resp_get0_certs(pointer)) }

    package var extensions: [ExtensionField] {
        ExtensionField.list(count: OCSP_BASICRESP_get_ext_count(pointer)) { OCSP_BASICRESP_get_ext(pointer, $0) }
    }

    /// Whether it names `signer` as its responder, and that key signed it. The signer's authority is not checked.
    package func isSigned(by signer: ParsedCertificate) -> Bool {
        guard let only = try? CertificateStack([signer]) else { return false }
        return withExtendedLifetime(only) {
            discardingErrors { OCSP_basic_verify(pointer, only.pointer, nil, UInt(OCSP_NOINTERN | OCSP_NOVERIFY)) } > 0
        }
    }

    /// Every answer about `leaf`, in order.
    package func singleResponses(
        for leaf: ParsedCertificate, issuer: ParsedCertificate
    ) throws(OpenSSLError) -> [SingleResponse] {
        var found: [SingleResponse] = []
        for index in 0..<max(0, OCSP_resp_count(pointer)) {
            guard let single = OCSP_resp_get0(pointer, index), Self.identifies(single, leaf, issuer) else { continue }
            found.append(try Self.read(single))
        }
        return found
    }

    private static func identifies(
        _ single: OpaquePointer, _ leaf: ParsedCertificate, _ issuer: ParsedCertificate
    ) -> Bool {
        discardingErrors {
            var hash: OpaquePointer?
            guard let given = OCSP_SINGLERESP_get0_id(single), OCSP_id_get0_info(nil, &hash, nil, nil, given) == 1,
                identifierHashes.contains(OBJ_obj2nid(hash)),
                let digest = EVP_get_digestbyname(OBJ_nid2sn(OBJ_obj2nid(hash))),
                let expected = OCSP_cert_to_id(digest, leaf.pointer, issuer.pointer)
            else { return false }
            defer { OCSP_CERTID_free(expected) }
            return OCSP_id_cmp(expected, given) == 0
        }
    }

    private static func read(_ single: OpaquePointer) throws(OpenSSLError) -> SingleResponse {
        var reason: Int32 = -1
        var revoked: UnsafeMutablePointer<ASN1_GENERALIZEDTIME>?
        var this: UnsafeMutablePointer<ASN1_GENERALIZEDTIME>?
        var next: UnsafeMutablePointer<ASN1_GENERALIZEDTIME>?
        let code: Int32 = discardingErrors { OCSP_single_get0_status(single, &reason, &revoked, &this, &next) }
        let nextUpdate = Date(asn1: next)
        guard let thisUpdate = Date(asn1: this), next == nil || nextUpdate != nil else {
            throw OpenSSLError("read the OCSP response's dates")
        }
        let status: SingleResponse.Status =
            switch code {
            case V_OCSP_CERTSTATUS_GOOD: .good
            case V_OCSP_CERTSTATUS_REVOKED: .revoked(RevocationRecord(date: Date(asn1: revoked), code: Int(reason)))
            default: .unknown
            }
        return SingleResponse(
            status: status, thisUpdate: thisUpdate, nextUpdate: nextUpdate,
            extensions: ExtensionField.list(count: OCSP_SINGLERESP_get_ext_count(single)) {
                OCSP_SINGLERESP_get_ext(single, $0)
            })
    }
}
