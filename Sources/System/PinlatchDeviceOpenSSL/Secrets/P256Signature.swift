import CPinlatchOpenSSL
import FoundationEssentials

/// Converts a P-256 signature between DER and its raw form: r and then s, in 32 bytes each.
package enum P256Signature {
    package static let rawSize: Int = 64

    package static func raw(fromDER der: Data) throws(OpenSSLError) -> Data {
        let signature: OpaquePointer = try decodeDER("the signature", from: der, free: ECDSA_SIG_free) {
            d2i_ECDSA_SIG(nil, $0, $1)
        }
        defer { ECDSA_SIG_free(signature) }
        var raw = Data()
        for number in [ECDSA_SIG_get0_r(signature), ECDSA_SIG_get0_s(signature)] {
            var half = [UInt8](repeating: 0, count: 32)
            try check(BN_bn2binpad(number, &half, 32), "read the signature as one on P-256")
            raw += half
        }
        return raw
    }

    package static func der(fromRaw raw: Data) throws(OpenSSLError) -> Data {
        guard raw.count == rawSize else { throw OpenSSLError("read \(raw.count) bytes as r and s, which have 64") }
        let signature: OpaquePointer = try require(ECDSA_SIG_new(), "encode a signature")
        defer { ECDSA_SIG_free(signature) }
        let r: OpaquePointer? = BN_bin2bn([UInt8](raw.prefix(32)), 32, nil)
        let s: OpaquePointer? = BN_bin2bn([UInt8](raw.suffix(32)), 32, nil)
        guard ECDSA_SIG_set0(signature, r, s) == 1 else {
            BN_free(r)
            BN_free(s)
            throw OpenSSLError("encode a signature")
        }
        return try encodeDER("a signature") { i2d_ECDSA_SIG(signature, $0) }
    }
}
