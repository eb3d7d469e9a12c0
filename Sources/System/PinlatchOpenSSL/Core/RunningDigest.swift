import CPinlatchOpenSSL
import FoundationEssentials

/// The SHA-256 of bytes that come piece by piece.
package final class RunningDigest {
    private let context: OpaquePointer

    package init() throws(OpenSSLError) {
        context = try require(EVP_MD_CTX_new(), "hash")
        try check(EVP_DigestInit_ex(context, DigestMethod.sha256.pointer, nil), "hash")
    }

    deinit { EVP_MD_CTX_free(context) }

    package func add(_ piece: Data) throws(OpenSSLError) {
        defer { withExtendedLifetime(self) {} }
        try check(piece.withUnsafeBytes { EVP_DigestUpdate(context, $0.baseAddress, $0.count) }, "hash")
    }

    package func finish() throws(OpenSSLError) -> Data {
        defer { withExtendedLifetime(self) {} }
        var digest: [UInt8] = [UInt8](repeating: 0, count: DigestMethod.sha256.size)
        try check(EVP_DigestFinal_ex(context, &digest, nil), "hash")
        return Data(digest)
    }
}
