import Foundation

/// Whether this machine's OpenSSL has a TLS 1.2 suite. Hardened builds leave out whole families, such as DHE.
package func hasCipherSuite(_ name: String) async throws -> Bool {
    guard Program.openssl.isUsable else { return false }
    let all: Data = try await Program.openssl.output(["ciphers", "ALL:eNULL:@SECLEVEL=0"])
    return String(decoding: all, as: UTF8.self).split { $0 == ":" || $0 == "\n" }.contains { $0 == name }
}
