import Foundation
import PinlatchTestSupport
import PinlatchTesting
import Testing

struct TestKeyTests {
    static let algorithms: [(TestKey.Algorithm, String)] = [
        (.rsa(bits: 1024), "(1024 bit)"), (.rsa(bits: 2048), "(2048 bit)"), (.rsa(bits: 2047), "(2047 bit)"),
        (.rsaPSS(bits: 2048), "rsassaPss"), (.p224, "P-224"), (.p256, "P-256"), (.p384, "P-384"), (.p521, "P-521"),
        (.secp256k1, "secp256k1"), (.ed25519, "ED25519"), (.ed448, "ED448"), (.dsa(bits: 1024), "dsaEncryption"),
    ]

    @Test(.enabled(if: Program.openssl.isUsable), arguments: algorithms)
    func thePinIsWhatOpenSSLComputes(algorithm: TestKey.Algorithm, mark: String) async throws {
        let key = try TestKey(algorithm)
        let certificate: X509Certificate = try TestAuthority(key: key).certificate
        let info: Data = try await Program.openssl.output(
            ["pkey", "-pubout", "-outform", "DER"], input: Data(key.pem.utf8))
        let digest: Data = try await Program.openssl.output(["dgst", "-sha256", "-binary"], input: info)
        #expect(key.hash.bytes == digest)
        #expect(certificate.keyHash.bytes == digest)
        #expect(try await certificate.openSSLText().contains(mark))
    }

    @Test func aKeySurvivesPEMAndARenewal() throws {
        let key = try TestKey(.p384)
        let authority = try TestAuthority()
        let first: X509Certificate = try authority.issue(for: "a.test", key: key).certificate
        let renewed: X509Certificate = try authority.issue(for: "a.test", key: TestKey(pem: key.pem)).certificate
        #expect(first != renewed)
        #expect(first.keyHash == renewed.keyHash)
        #expect(try authority.issue(for: "a.test").certificate.keyHash != key.hash)
    }

    @Test func printingAKeyShowsOnlyItsPin() throws {
        let key = try TestKey()
        #expect("\(key)" == "TestKey(\(key.hash))")
        #expect(Mirror(reflecting: key).children.map(\.label) == ["hash"])
    }

    @Test(arguments: [TestKey.Algorithm.rsa(bits: -1), .rsa(bits: .max), .dsa(bits: 0), .curve("P-255")])
    func anImpossibleKeyIsAnError(algorithm: TestKey.Algorithm) {
        let error: TestKitError? = #expect(throws: TestKitError.self) { try TestKey(algorithm) }
        #expect(error?.description.hasPrefix("can't make a key") == true)
    }
}

extension X509Certificate {
    func openSSLText() async throws -> String {
        try await Program.openssl.run(["x509", "-noout", "-text"], input: Data(pem.utf8)).output
    }
}
