import CPinlatchOpenSSL
import FoundationEssentials
import PinlatchSupport

/// A certificate request being put together, for an elliptic-curve key whose private half is elsewhere.
package final class RequestDraft {
    package enum AlternativeName: Sendable {
        case dns(String)
        case uri(String)
    }

    private let pointer: OpaquePointer
    private let key: AsymmetricKey

    package init(key: AsymmetricKey) throws(OpenSSLError) {
        pointer = try require(X509_REQ_new(), "allocate a request")
        self.key = key
        try check(X509_REQ_set_version(pointer, Int(X509_REQ_VERSION_1)), "set the version")
        try check(X509_REQ_set_pubkey(pointer, key.pointer), "set the public key")
    }

    deinit { X509_REQ_free(pointer) }

    /// OpenSSL picks the string type, and keeps to the bounds of RFC 5280, such as 64 characters for a CN.
    package func addToSubject(_ type: String, _ value: String) throws(OpenSSLError) {
        try check(
            X509_NAME_add_entry_by_txt(
                X509_REQ_get_subject_name(pointer), type, MBSTRING_UTF8, value, Int32(clamping: value.utf8.count), -1, 0
            ),
            "add \(type.printable)=\(value.printable) to the subject")
    }

    /// Does nothing if there are none.
    package func addAlternativeNames(_ names: [AlternativeName], isCritical: Bool) throws(OpenSSLError) {
        guard !names.isEmpty else { return }
        let action: String = "add the alternative names"
        let list: OpaquePointer = try require(GENERAL_NAMES_new(), action)
        defer { GENERAL_NAMES_free(list) }
        for name in names {
            let (type, text): (Int32, String) =
                switch name {
                case .dns(let text): (GEN_DNS, text)
                case .uri(let text): (GEN_URI, text)
                }
            let entry: UnsafeMutablePointer<GENERAL_NAME> = try require(
                a2i_GENERAL_NAME(nil, nil, nil, type, text, 0), action)
            guard pinlatch_push_general_name(list, entry) > 0 else {
                GENERAL_NAME_free(entry)
                throw OpenSSLError(action)
            }
        }
        try check(pinlatch_request_add_names(pointer, list, isCritical ? 1 : 0), action)
    }

    /// The request's DER. `sign` gets a SHA-256 digest, and its signature is verified before it is used.
    package func signed(by sign: (_ digest: Data) throws -> Data) throws -> Data {
        let body: Data = try encodeDER("a request") { i2d_re_X509_REQ_tbs(pointer, $0) }
        let signature: Data = try sign(body.sha256())
        guard key.verify(signature, of: body) else { throw OpenSSLError("verify the request's own signature") }
        try check(
            pinlatch_request_set_ecdsa_signature(pointer, [UInt8](signature), Int32(clamping: signature.count)),
            "attach the signature")
        return try encodeDER("a request") { i2d_X509_REQ(pointer, $0) }
    }
}
