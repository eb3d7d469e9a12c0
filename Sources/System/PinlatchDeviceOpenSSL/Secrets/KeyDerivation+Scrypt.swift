import CPinlatchOpenSSL
import FoundationEssentials

extension KeyDerivation {
    /// 32 bytes of scrypt (RFC 7914) with N = 2^`cost`, r = 8 and p = 1. It takes 2^`cost` KiB, and blocks.
    package static func scrypt(_ passphrase: WipedBytes, salt: Data, cost: UInt8) throws(OpenSSLError) -> WipedBytes {
        defer { withExtendedLifetime(passphrase) {} }
        let text: UnsafePointer<CChar> = UnsafeRawPointer(passphrase.pointer).assumingMemoryBound(to: CChar.self)
        let (rounds, memoryLimit): (UInt64, UInt64) = (1 << cost, 2 << 30)
        return try WipedBytes(count: 32) { output throws(OpenSSLError) in
            try check(
                EVP_PBE_scrypt(
                    text, passphrase.count, [UInt8](salt), salt.count, rounds, 8, 1, memoryLimit, output.bytes, 32),
                "derive a key from the passphrase")
        }
    }
}
