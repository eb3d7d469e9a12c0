import Foundation
import PinlatchTestSupport
import PinlatchTesting
import Testing

@Suite(.enabled(if: Program.openssl.isUsable))
struct TestAuthorityTests {
    let root: TestAuthority

    init() throws {
        root = try TestAuthority()
    }

    /// What `openssl verify` says.
    private func verdict(_ identity: TestIdentity, under root: TestAuthority) async throws -> String {
        let scratch = try ScratchFolder()
        defer { withExtendedLifetime(scratch) {} }
        try scratch.write("root", root.certificate.pem)
        try scratch.write("chain", identity.chainPEM)
        let outcome: Program.Outcome = try await Program.openssl.run(
            ["verify", "-x509_strict", "-purpose", "sslserver", "-trusted", "root", "-untrusted", "chain", "chain"],
            in: scratch.url)
        return outcome.output + outcome.errors
    }

    @Test func aDefaultChainPassesStrictValidation() async throws {
        let upper: TestAuthority = try root.intermediate()
        let lower: TestAuthority = try upper.intermediate()
        let identity: TestIdentity = try lower.issue(for: "a.test")
        #expect(identity.chain == [identity.certificate, lower.certificate, upper.certificate])
        #expect(try await verdict(identity, under: root) == "chain: OK\n")
        #expect(try await verdict(identity, under: TestAuthority()).contains("unable to get local issuer"))
    }

    @Test func crossSigningGivesASecondPath() async throws {
        let other = try TestAuthority()
        let identity: TestIdentity = try root.issue(for: "a.test").sending([other.crossSign(root).certificate])
        #expect(try await verdict(identity, under: root) == "chain: OK\n")
        #expect(try await verdict(identity, under: other) == "chain: OK\n")
    }

    @Test func faultsAreTheOnesAskedFor() async throws {
        let constrained: TestAuthority = try root.intermediate {
            $0.extensions["nameConstraints"] = "critical,permitted;DNS:b.test"
        }
        let cases: [(TestIdentity, String)] = try [
            (root.issue(for: "a.test", validity: .expired), "has expired"),
            (root.issue(for: "a.test", validity: .notYetValid), "not yet valid"),
            (root.issue(for: "a.test") { $0.extensions["extendedKeyUsage"] = "clientAuth" }, "certificate purpose"),
            (root.issue(for: "a.test") { $0.extensions["1.2.3.4"] = "critical,DER:0500" }, "unhandled critical"),
            (root.issue(for: "b.test").asAuthority.issue(for: "a.test"), "invalid CA"),
            (root.intermediate { $0.extensions["basicConstraints"] = nil }.issue(for: "a.test"), "invalid CA"),
            (constrained.issue(for: "a.test"), "permitted subtree violation"),
            (constrained.issue(for: "a.b.test"), "chain: OK"),
            (.selfSigned(for: "a.test"), "self-signed certificate"),
        ]
        for (identity, expected) in cases {
            let said: String = try await verdict(identity, under: root)
            #expect(said.contains(expected))
        }
    }

    @Test(arguments: [
        (TestSignature.md5, "md5WithRSA"), (.sha1, "sha1WithRSA"), (.sha224, "sha224WithRSA"),
        (.sha512, "sha512WithRSA"), (.sha384.pss, "mgf1 with sha384"),
    ])
    func theSignatureIsTheOneAskedFor(signature: TestSignature, mark: String) async throws {
        let issuer = try TestAuthority(key: TestKey(.rsa(bits: 1024)))
        let identity: TestIdentity = try issuer.issue(for: "a.test", signature: signature)
        #expect(try await identity.certificate.openSSLText().contains(mark))
        #expect(try await verdict(identity, under: issuer) == "chain: OK\n")
    }

    @Test func namesSerialAndDatesAreWrittenAndCanBeImitated() async throws {
        let dates = TestValidity(
            notBefore: Date(timeIntervalSince1970: 1000), notAfter: Date(timeIntervalSince1970: 4_000_000_000))
        let real: X509Certificate = try root.issue(for: "*.a.test", "127.0.0.1", "::1", validity: dates) {
            $0.subject = [("O", "Example"), ("CN", "a")]
            $0.serialNumber = Data([1, 0])
        }.certificate
        #expect(TestValidity(notBefore: real.notBefore, notAfter: real.notAfter) == dates)
        for certificate in [real, try TestAuthority().issue { $0.imitating = real }.certificate] {
            let text: String = try await certificate.openSSLText()
            #expect(certificate.subject == "CN=a,O=Example")
            #expect(text.contains("DNS:*.a.test, IP Address:127.0.0.1, IP Address:0:0:0:0:0:0:0:1"))
            #expect(text.contains("Serial Number: 256"))
        }
        #expect(
            try await !root.issue(for: "a.test") { $0.names = [] }.certificate.openSSLText().contains("Alternative"))
    }

    @Test func whatCannotBeEncodedIsAnError() {
        let cases: [(String, () throws -> TestIdentity)] = [
            ("nonsense", { try root.issue(for: "a.test") { $0.extensions["nonsense"] = "1" } }),
            ("subject", { try root.issue(for: "a.test") { $0.subject = [("nonsense", "1")] } }),
            ("years", { try root.issue(for: "a.test", validity: .days(from: 0, to: .infinity)) }),
            ("PSS", { try root.issue(for: "a.test", signature: .sha256.pss) }),
        ]
        for (mark, issue) in cases {
            let error: TestKitError? = #expect(throws: TestKitError.self) { try issue() }
            #expect(error?.description.contains(mark) == true)
        }
    }
}
