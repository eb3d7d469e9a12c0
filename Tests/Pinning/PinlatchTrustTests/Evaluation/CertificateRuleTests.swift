import Foundation
import PinlatchTesting
import PinlatchTrust
import Testing

@Suite struct CertificateRuleTests {
    @Test(arguments: [TestKey.Algorithm.rsa(bits: 1024), .rsa(bits: 2040), .p224, .secp256k1, .dsa(bits: 2048), .ed448])
    func aWeakKeyIsRefusedAnywhereOnThePath(algorithm: TestKey.Algorithm) throws {
        let (key, root) = (try TestKey(algorithm), try TestAuthority())
        let weakRoot = try TestAuthority(key: key)
        #expect(try root.refusal(of: root.issue(for: api, key: key).chain)?.code == .weakKey)
        #expect(try root.refusal(of: root.intermediate(key: key).issue(for: api).chain)?.code == .weakKey)
        #expect(try weakRoot.refusal(of: weakRoot.issue(for: api).chain)?.code == .weakKey)
        #expect(try root.refusal(of: root.intermediate().issue(for: api).chain) == nil)
    }

    @Test func signaturesNeedSHA256OrStronger() throws {
        let root = try TestAuthority(key: TestKey(.rsa(bits: 2048)), signature: .md5)
        for weak in [TestSignature.md5, .sha1, .sha224, .sha1.pss] {
            #expect(try root.refusal(of: root.issue(for: api, signature: weak).chain)?.code == .weakSignature)
        }
        for strong in [TestSignature.sha256, .sha384, .sha512, .sha256.pss, .sha512.pss] {
            #expect(try root.refusal(of: root.issue(for: api, signature: strong).chain) == nil)
        }
        let edwards = try TestAuthority(key: TestKey(.ed25519))
        #expect(try edwards.refusal(of: edwards.issue(for: api).chain) == nil)
    }

    @Test(arguments: [
        ("*.example.com", api, true), ("API.example.com", api, true), ("::1", "::1", true),
        ("10.0.0.1", "10.0.0.1", true),
        ("*.example.com", "example.com", false), ("*.example.com", "a.b.example.com", false),
        ("a*.example.com", api, false),
        ("*.com", "example.com", false), ("api.*.com", api, false), ("10.0.0.1", "10.0.0.2", false),
    ])
    func aNameMustBeInASAN(name: String, host: String, matches: Bool) throws {
        let root = try TestAuthority()
        #expect(try root.refusal(of: root.issue(for: name).chain, for: host)?.code == (matches ? nil : .hostMismatch))
    }

    @Test func theCommonNameNeverCounts() throws {
        let root = try TestAuthority()
        let refusal = try #require(try root.refusal(of: root.issue(for: api) { $0.names = [] }.chain))
        #expect(refusal.code == .hostMismatch && refusal.description.contains("no subjectAltName"))
    }

    @Test func aLeafNeedsNoEKUButNotAnotherOne() throws {
        let root = try TestAuthority()
        #expect(try root.refusal(of: root.issue(for: api) { $0.extensions["extendedKeyUsage"] = nil }.chain) == nil)
        let client = try root.issue(for: api) { $0.extensions["extendedKeyUsage"] = "clientAuth" }
        #expect(try root.refusal(of: client.chain)?.code == .untrustedChain)
    }

    @Test func aForgedSignatureIsRefused() throws {
        let root = try TestAuthority()
        var der = try root.issue(for: api).certificate.der
        #expect(try root.refusal(of: [X509Certificate(der: der)]) == nil)
        der[der.endIndex - 1] ^= 1
        #expect(try root.refusal(of: [X509Certificate(der: der)])?.reason.contains("signature") == true)
        #expect(try root.refusal(of: [])?.code == .untrustedChain)
    }

    @Test func controlCharactersInANameAreEscaped() throws {
        let leaf = try TestIdentity.selfSigned(for: api) { $0.subject = [("CN", "a\u{1B}[2J\nb\u{202E}")] }
        let text = try #require(try TestAuthority().refusal(of: leaf.chain)).description
        #expect(!text.unicodeScalars.contains { $0 == "\u{1B}" || $0 == "\u{202E}" } && !text.contains("\nb"))
    }
}
