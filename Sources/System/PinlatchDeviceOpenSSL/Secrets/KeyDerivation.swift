import CPinlatchOpenSSL
import FoundationEssentials

/// Keys made from other secrets, all with SHA-256.
package enum KeyDerivation {
    /// HKDF-Extract (RFC 5869 §2.2).
    package static func extract(from material: WipedBytes, salt: some ContiguousBytes) throws(OpenSSLError)
        -> WipedBytes
    {
        try hkdf(expands: false, key: material, text: salt, count: 32)
    }

    /// HKDF-Expand (RFC 5869 §2.3).
    package static func expand(_ key: WipedBytes, info: Data, count: Int) throws(OpenSSLError) -> WipedBytes {
        guard (1...255 * 32).contains(count) else { throw OpenSSLError("derive \(count) bytes; ask for 1 to 8160") }
        // The bound of OpenSSL 3.0.0. Later ones take more, and a result must not depend on the version.
        guard info.count <= 1024 else { throw OpenSSLError("derive a key from over 1024 bytes of info") }
        return try hkdf(expands: true, key: key, text: info, count: count)
    }

    private static func hkdf(expands: Bool, key: WipedBytes, text: some ContiguousBytes, count: Int)
        throws(OpenSSLError) -> WipedBytes
    {
        defer { withExtendedLifetime(key) {} }
        return try WipedBytes(count: count) { output throws(OpenSSLError) in
            let status: Int32 = text.withUnsafeBytes {
                pinlatch_hkdf(expands ? 1 : 0, key.pointer, key.count, $0.baseAddress, $0.count, output.bytes, count)
            }
            try check(status, "derive a key")
        }
    }
}

extension KeyDerivation {
    /// 32 bytes of scrypt (RFC 7914) with N = 2^`cost`, r = 8 and p = 1. It takes 2^`cost` KiB, and blocks.
    package static func scrypt(_ passphrase: WipedBytes, salt: Data, cost: UInt8) throws(OpenSSLError) -> WipedBytes {
        defer { withExtendedLifetime(passphrase) {} }
        let text: UnsafePointer<CChar> = UnsafeRawPointer(passphrase.pointer).assumingMemoryBound(to: CChar.self)
        let rounds: UInt64 = 1 << cost
        let memoryLimit: UInt64 = 2 << 30
        return try WipedBytes(count: 32) { output throws(OpenSSLError) in
            try check(
                EVP_PBE_scrypt(
                    text, passphrase.count, [UInt8](salt), salt.count, rounds, 8, 1, memoryLimit, output.bytes, 32),
                "derive a key from the passphrase")
        }
    }
}
