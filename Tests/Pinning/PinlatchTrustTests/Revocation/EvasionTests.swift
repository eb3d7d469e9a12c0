import Foundation
import PinlatchTestSupport
import PinlatchTesting
import PinlatchTrust
import Testing

/// What the thief of a server's key might try.
@Suite struct EvasionTests {
    @Test func aLeafCannotSignItsOwnStaple() throws {
        let root = try TestAuthority()
        let leaf = try root.issue(for: api) { $0.extensions["extendedKeyUsage"] = "serverAuth,OCSPSigning" }
        let evaluator = TrustEvaluator(
            policy: try TransportPolicy(domains: [api: DomainPolicy(stapling: .require)]),
            roots: TrustRoots([root.certificate]))
        func judge(signer: TestAuthority) throws {
            let staple = try root.staple(for: leaf.certificate, signer: signer)
            try evaluator.evaluate(leaf.chain, for: HostName(api), evidence: HandshakeEvidence(ocspResponse: staple))
        }
        let refusal = try #require(throws: Refusal.self) { try judge(signer: leaf.asAuthority) }
        #expect(refusal.code == .revoked && refusal.reason.contains("own key"))
        try judge(signer: root.responder())
    }

    @Test(.enabled(if: Program.openssl.isUsable))
    func aBlockedKeyStaysBlockedWithItsPointCompressed() async throws {
        let (root, key) = (try TestAuthority(), try TestKey())
        let scratch = try ScratchFolder()
        for (name, text) in ["key": key.pem, "ca": root.certificate.pem, "ca.key": root.key.pem] {
            try scratch.write(name, text)
        }
        try await Program.openssl.output(
            ["ec", "-in", "key", "-conv_form", "compressed", "-out", "short"], in: scratch.url)
        let command = "req -x509 -key short -CA ca -CAkey ca.key -subj /CN=a -addext subjectAltName=DNS:\(api)"
        let chain = try X509Certificate.all(
            in: await Program.openssl.output(command.split(separator: " ").map(String.init), in: scratch.url))
        #expect(chain.first?.keyHash != key.hash)
        let evaluator = TrustEvaluator(
            policy: try TransportPolicy(blockedKeys: [key.hash]), roots: TrustRoots([root.certificate]))
        #expect(try evaluator.refusal(of: chain)?.code == .revoked)
        #expect(try root.refusal(of: chain) == nil)
    }
}
