import CPinlatchOpenSSL
import FoundationEssentials

extension Data {
    /// The SHA-256 hash of the bytes.
    package func sha256() throws(OpenSSLError) -> Data { try hash(by: .sha256) }

    /// The SHA-512 hash of the bytes.
    package func sha512() throws(OpenSSLError) -> Data { try hash(by: .sha512) }

    /// The SHA-1 hash of the bytes, for WebSocket's handshake, where nothing secret rests on it.
    package func sha1() throws(OpenSSLError) -> Data { try hash(by: .sha1) }

    private func hash(by method: DigestMethod) throws(OpenSSLError) -> Data {
        var digest = Data(count: method.size)
        let status: Int32 = digest.withUnsafeMutableBytes { output in
            let start: UnsafeMutablePointer<UInt8>? = output.bindMemory(to: UInt8.self).baseAddress
            return withUnsafeBytes { EVP_Digest($0.baseAddress, $0.count, start, nil, method.pointer, nil) }
        }
        try check(status, "hash")
        return digest
    }
}

/// A hash that is looked up once. OpenSSL 3 would otherwise search its providers, under a lock, at each use.
///
/// `@unchecked Sendable`: the `EVP_MD` is never changed or freed.
struct DigestMethod: @unchecked Sendable {
    static let sha1: DigestMethod = .init("SHA1", size: 20, otherwise: EVP_sha1())
    static let sha256: DigestMethod = .init("SHA256", size: 32, otherwise: EVP_sha256())
    static let sha512: DigestMethod = .init("SHA512", size: 64, otherwise: EVP_sha512())

    let pointer: OpaquePointer?
    let size: Int

    /// If the look-up fails, each use of `otherwise` makes it again, and reports why.
    private init(_ name: String, size: Int, otherwise: OpaquePointer?) {
        pointer = discardingErrors { EVP_MD_fetch(nil, name, nil) } ?? otherwise
        self.size = size
    }
}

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
        var digest = [UInt8](repeating: 0, count: DigestMethod.sha256.size)
        try check(EVP_DigestFinal_ex(context, &digest, nil), "hash")
        return Data(digest)
    }
}
