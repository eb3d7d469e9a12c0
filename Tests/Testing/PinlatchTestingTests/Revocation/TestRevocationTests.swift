import Foundation
import PinlatchTestSupport
import PinlatchTesting
import Testing

/// The `openssl` program judges what the kit makes.
@Suite(.enabled(if: Program.openssl.isUsable)) struct TestRevocationTests {
    static let signers: [(TestKey.Algorithm, TestSignature)] = [
        (.p256, .sha256), (.p384, .sha384), (.rsa(bits: 2048), .sha256), (.rsa(bits: 2048), .sha256.pss),
        (.ed25519, .sha256),
    ]

    @Test(arguments: signers)
    func crlsAndStaplesVerifyUnlessForged(algorithm: TestKey.Algorithm, signature: TestSignature) async throws {
        let bench = try Bench(algorithm)
        let forger = try TestKey(algorithm)
        for (key, isGenuine) in [(bench.authority.key, true), (forger, false)] {
            let list = try bench.authority.revocationList { ($0.key, $0.signature) = (key, signature) }
            let said = try await bench.run(["crl", "-in", "subject", "-noout"], on: Data(list.pem.utf8))
            #expect(said.contains(isGenuine ? "verify OK" : "verify failure"), "\(said)")
            let staple = try bench.authority.staple(for: bench.leaf) { ($0.key, $0.signature) = (key, signature) }
            let answer = try await bench.ocsp(staple)
            #expect(answer.contains(isGenuine ? "Response verify OK" : "signature failure"), "\(answer)")
        }
    }

    @Test func crlsSayWhatWasAsked() async throws {
        let bench = try Bench()
        let authority = bench.authority
        let stranger = try authority.issue(for: "b.test").certificate
        let rows: [(TestRevocationList, String)] = try [
            (authority.revocationList(), "leaf.pem: OK"),
            (authority.revocationList(revoking: [stranger]), "leaf.pem: OK"),
            (authority.revocationList(nextUpdate: nil), "leaf.pem: OK"),
            (authority.revocationList(revoking: [stranger, bench.leaf]), "certificate revoked"),
            (authority.revocationList(revoking: [bench.leaf]) { $0.entries[0].reason = 1 }, "certificate revoked"),
            (authority.revocationList(nextUpdate: Date() - 60), "CRL has expired"),
            (authority.revocationList(thisUpdate: Date() + 3600), "CRL is not yet valid"),
            (authority.revocationList { $0.extensions["1.2.3.4"] = "critical,DER:0500" }, "unhandled critical CRL"),
        ]
        for (list, expected) in rows {
            let said = try await bench.run(
                ["verify", "-crl_check", "-CRLfile", "subject"], then: ["leaf.pem"], on: Data(list.pem.utf8))
            #expect(said.contains(expected), "\(said)")
        }
    }

    @Test func staplesSayWhatWasAsked() async throws {
        let bench = try Bench()
        let (authority, leaf) = (bench.authority, bench.leaf)
        let stranger = try authority.issue(for: "b.test")
        let rows: [(Data, [String])] = try [
            (authority.staple(for: leaf), ["verify OK", "leaf.pem: good"]),
            (authority.staple(for: leaf) { $0.namesResponderByKey = false }, ["verify OK", "leaf.pem: good"]),
            (authority.staple(for: leaf, signer: authority.responder()), ["verify OK", "leaf.pem: good"]),
            (authority.staple(for: leaf, nextUpdate: nil), ["verify OK", "leaf.pem: good"]),
            (authority.staple(for: leaf, status: .unknown), ["verify OK", "leaf.pem: unknown"]),
            (authority.staple(for: leaf, status: .revoked), ["verify OK", "leaf.pem: revoked"]),
            (authority.staple(for: leaf, status: .revoked(at: Date(), reason: 1)), ["Reason: keyCompromise"]),
            (authority.staple(for: leaf, nextUpdate: Date() - 1800), ["status expired"]),
            (authority.staple(for: leaf, thisUpdate: Date() + 3600), ["status not yet valid"]),
            (authority.staple(for: stranger.certificate), ["No Status found"]),
            (authority.staple(for: leaf, signer: stranger.asAuthority), ["missing ocspsigning usage"]),
            (authority.staple(for: leaf) { $0.responseStatus = 3 }, ["trylater"]),
            (authority.staple(for: leaf) { $0.extensions["1.2.3.4"] = "critical,DER:0500" }, ["1.2.3.4: critical"]),
            (authority.staple(for: leaf) { $0.answers[0].extensions["1.2.3.5"] = "DER:0500" }, ["1.2.3.5:"]),
        ]
        for (staple, expected) in rows {
            let said = try await bench.ocsp(staple)
            #expect(expected.allSatisfy(said.contains), "\(expected): \(said)")
        }
    }

    @Test(arguments: [TLSProtocolVersion.tls12, .tls13])
    func aServerStaplesWhatItsIdentityHolds(version: TLSProtocolVersion) async throws {
        let authority = try TestAuthority()
        let identity = try authority.issue(for: "a.test")
        let server = try TestServer(identity: identity, versions: version...version)
        #expect(try await openSSLClient(port: server.port, ["-status"]).output.contains("no response sent"))
        let staple = try authority.staple(for: identity.certificate, status: .revoked)
        try server.replaceIdentity(identity.stapling(staple).sending([authority.certificate]))
        #expect(try await openSSLClient(port: server.port, ["-status"]).output.contains("Cert Status: revoked"))
        #expect(server.requests.count == 2)
    }
}

private struct Bench {
    let authority: TestAuthority
    let leaf: X509Certificate
    private let scratch: ScratchFolder

    init(_ algorithm: TestKey.Algorithm = .p256) throws {
        authority = try TestAuthority(key: TestKey(algorithm))
        leaf = try authority.issue(for: "a.test").certificate
        scratch = try ScratchFolder()
        try scratch.write("root.pem", authority.certificate.pem)
        try scratch.write("leaf.pem", leaf.pem)
    }

    /// All that `openssl` prints, with `contents` in the file `subject`.
    func run(_ arguments: [String], then operands: [String] = [], on contents: Data) async throws -> String {
        try scratch.write("subject", contents)
        let outcome: Program.Outcome = try await Program.openssl.run(
            arguments + ["-CAfile", "root.pem"] + operands, in: scratch.url)
        return outcome.output + outcome.errors
    }

    func ocsp(_ staple: Data) async throws -> String {
        try await run(
            ["ocsp", "-respin", "subject", "-issuer", "root.pem", "-cert", "leaf.pem", "-no_nonce", "-resp_text"],
            on: staple)
    }
}
