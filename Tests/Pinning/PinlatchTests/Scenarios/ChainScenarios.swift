import Foundation
import Pinlatch
import PinlatchTestSupport
import PinlatchTesting
import Testing

@Suite struct ChainScenarios {
    @Test(arguments: bothVersions)
    func aTrustedRogueCAReadsOnlyUnpinnedRequests(version: TLSProtocolVersion) async throws {
        let stage = try Stage(version)
        let server = try stage.server()
        let proxy = try RogueProxy(
            upstreamRoots: [stage.root.certificate], resolve: ["\(api):\(server.port)": "127.0.0.1"])
        func client(_ policy: TransportPolicy) throws -> PinnedClient {
            try stage.client(policy, trusting: [proxy.authority.certificate]) { $0.proxy = .server(proxy.url) }
        }
        try await client(.pinning(stage.pin)).expectRefuses(server, .pinMismatch)
        try await client(.anchoring(stage.root.certificate)).expectRefuses(server, .untrustedChain)
        try await proxy.waitUntilIdle()
        #expect(proxy.connectRequests.count == 2)
        #expect(proxy.capturedRequests.isEmpty)

        _ = try await client(TransportPolicy()).get(server.url(host: api), headers: ["Authorization": "Bearer s3cret"])
        #expect(proxy.capturedRequests.contains("Bearer s3cret"))
    }

    @Test(arguments: bothVersions)
    func appendingOrImitatingThePinnedCertificatesDoesNotHelp(version: TLSProtocolVersion) async throws {
        let stage = try Stage(version)
        let real = stage.identity.chain + [stage.root.certificate]
        let rogue = try TestAuthority { $0.imitating = stage.issuer.certificate }
        let forged = try rogue.issue(for: api) { $0.imitating = stage.identity.certificate }
        for pin in real.flatMap({ [Pin(key: $0.keyHash), Pin(certificate: $0)] }) {
            let client = try stage.client(.pinning(pin), trusting: [rogue.certificate])
            try await client.expectRefuses(stage.server(forged), .pinMismatch)
            try await client.expectRefuses(stage.server(forged.sending(real)), .pinMismatch)
            try await client.expectReaches(stage.server())
        }
    }

    @Test(arguments: bothVersions)
    func onePathMustBeBothTrustedAndPinned(version: TLSProtocolVersion) async throws {
        let stage = try Stage(version)
        let untrusted = try TestAuthority()
        let crossed = try untrusted.crossSign(stage.issuer)
        let server = try stage.server(
            stage.identity.sending([crossed.certificate, untrusted.certificate, stage.issuer.certificate]))
        let policy = try TransportPolicy.pinning(Pin(key: untrusted.key.hash))
        try await stage.client(policy).expectRefuses(server, .pinMismatch)
        try await stage.client(policy, trusting: [untrusted.certificate]).expectReaches(server)
    }

    @Test(arguments: bothVersions, [false, true])
    func ofTwoTrustedPathsThePinnedOneIsFound(version: TLSProtocolVersion, reversed: Bool) async throws {
        let stage = try Stage(version)
        let second = try TestAuthority()
        let sent = [stage.issuer.certificate, try second.crossSign(stage.issuer).certificate]
        let server = try stage.server(stage.identity.sending(reversed ? sent.reversed() : sent))
        for root in [stage.root, second] {
            let client = try stage.client(.pinning(Pin(key: root.key.hash)), trusting: [second.certificate])
            #expect(try await client.get(server.url(host: api)).tls?.chain.certificates.last == root.certificate)
        }
        // A root that is cross-signed by the pinned one: the longer path must be tried too.
        let longer = [stage.issuer.certificate, try second.crossSign(stage.root).certificate]
        let client = try stage.client(.pinning(Pin(key: second.key.hash)), trusting: [second.certificate])
        try await client.expectReaches(stage.server(stage.identity.sending(reversed ? longer.reversed() : longer)))
        try await client.expectRefuses(stage.server(), .pinMismatch)
    }

    @Test(arguments: bothVersions, [false, true])
    func clutterBesideAGoodPathDoesNoHarm(version: TLSProtocolVersion, reversed: Bool) async throws {
        let stage = try Stage(version)
        let old = try TestAuthority()
        let expired = try [
            old.crossSign(stage.root, validity: .expired), stage.root.crossSign(stage.issuer, validity: .expired),
        ]
        let clutter = try expired.map(\.certificate) + [stage.identity.certificate, TestAuthority().certificate]
        let sent = clutter + [stage.issuer.certificate, stage.issuer.certificate]
        let client = try stage.client(.pinning(Pin(key: stage.root.key.hash)), trusting: [old.certificate])
        try await client.expectReaches(stage.server(stage.identity.sending(reversed ? sent.reversed() : sent)))
        try await client.expectRefuses(stage.server(stage.identity.sending(clutter)), .expired)
    }

    @Test(arguments: bothVersions)
    func aPinnedRootNeedNotBeSent(version: TLSProtocolVersion) async throws {
        let stage = try Stage(version)
        #expect(!stage.identity.chain.contains(stage.root.certificate))
        try await stage.client(.pinning(Pin(key: stage.root.key.hash))).expectReaches(stage.server())
    }

    @Test(arguments: bothVersions, [false, true])
    func aPinExcusesNeitherTheNameNorTheDates(version: TLSProtocolVersion, reportOnly: Bool) async throws {
        let stage = try Stage(version)
        let key = stage.identity.key
        for pin in [stage.pin, Pin(key: stage.issuer.key.hash)] {
            let client = try stage.client(.pinning(pin, reportOnly: reportOnly))
            let misnamed = try await client.expectRefuses(
                stage.server(stage.issuer.issue(for: other, key: key)), .hostMismatch)
            #expect(misnamed.description.contains(other))
            for validity in [TestValidity.expired, .notYetValid] {
                try await client.expectRefuses(
                    stage.server(stage.issuer.issue(for: api, key: key, validity: validity)), .expired)
            }
            try await client.expectRefuses(stage.server(.selfSigned(for: api, key: key)), .untrustedChain)
            try await client.expectReaches(stage.server())
        }
    }

    @Test(arguments: bothVersions)
    func aLeafCannotSignALeaf(version: TLSProtocolVersion) async throws {
        let stage = try Stage(version)
        let client = try stage.client(.pinning(stage.pin))
        try await client.expectRefuses(stage.server(stage.identity.asAuthority.issue(for: api)), .untrustedChain)
        try await client.expectReaches(stage.server())
    }

    @Test(arguments: bothVersions, [false, true])
    func anchorsAndRootsNeverMix(version: TLSProtocolVersion, reversed: Bool) async throws {
        let stage = try Stage(version)
        let privateCA = try TestAuthority()
        let publicServer = try stage.server()
        let privateServer = try stage.server(privateCA.issue(for: api, other))
        let client = try stage.client(.anchoring(privateCA.certificate))
        let wrong = [(publicServer, api), (privateServer, other)]
        for _ in 1...2 {
            for (server, host) in reversed ? wrong.reversed() : wrong {
                try await client.expectRefuses(server, as: host, .untrustedChain)
            }
            try await client.expectReaches(privateServer, as: api)
            try await client.expectReaches(publicServer, as: other)
        }
    }

    @Test(arguments: bothVersions)
    func anAnchorMayBeARootAnIntermediateOrTheServersOwn(version: TLSProtocolVersion) async throws {
        let stage = try Stage(version)
        for anchor in stage.identity.chain + [stage.root.certificate] {
            try await stage.client(.anchoring(anchor)) { $0.roots = TrustRoots([]) }.expectReaches(stage.server())
        }
        let selfSigned = try TestIdentity.selfSigned(for: api)
        try await stage.client(.anchoring(selfSigned.certificate)).expectReaches(stage.server(selfSigned))
        try await stage.client(.anchoring(stage.identity.certificate))
            .expectRefuses(stage.server(stage.issuer.issue(for: api)), .untrustedChain)
    }

    @Test(
        .enabled(if: Program.openssl.isUsable),
        arguments: [
            TestKey.Algorithm.rsa(bits: 2048), .rsa(bits: 3072), .rsa(bits: 4096), .p256, .p384, .p521, .ed25519,
        ])
    func thePinThatOpenSSLComputesMatches(algorithm: TestKey.Algorithm) async throws {
        let key = try TestKey(algorithm)
        let info = try await Program.openssl.output(["pkey", "-pubout", "-outform", "DER"], input: Data(key.pem.utf8))
        let pin = try await Program.openssl.output(["dgst", "-sha256", "-binary"], input: info).base64EncodedString()
        for version in bothVersions {
            let stage = try Stage(version)
            try await stage.client(.pinning(Pin(pin))).expectReaches(
                stage.server(stage.issuer.issue(for: api, key: key)))
        }
    }

    @Test(arguments: bothVersions)
    func weakCertificatesAreRefusedWhateverTheExceptions(version: TLSProtocolVersion) async throws {
        let stage = try Stage(version)
        let weakKey = try TestKey(.rsa(bits: 1024))
        let cases: [(TestIdentity, Refusal.Code)] = [
            (try stage.issuer.issue(for: api, signature: .sha1), .weakSignature),
            (try stage.root.intermediate(signature: .sha1).issue(for: api), .weakSignature),
            (try stage.issuer.issue(for: api, key: weakKey), .weakKey),
            (try stage.root.intermediate(key: weakKey).issue(for: api), .weakKey),
        ]
        let oldRoot = try TestAuthority(signature: .sha1)
        for policy in [
            TransportPolicy(), try .excepting(DomainException(minimumTLS: .tls10, requiresForwardSecrecy: false)),
        ] {
            let client = try stage.client(policy, trusting: [oldRoot.certificate])
            for (identity, code) in cases { try await client.expectRefuses(stage.server(identity), code) }
            try await client.expectReaches(stage.server(oldRoot.issue(for: api)))
        }
    }

    @Test(arguments: bothVersions, [TestKey.Algorithm.p224, .secp256k1, .dsa(bits: 2048)])
    func aServerWithAnOddKeyGivesUpFirst(version: TLSProtocolVersion, algorithm: TestKey.Algorithm) async throws {
        let stage = try Stage(version)
        // With such a key OpenSSL turns TLS 1.3 off, so a server that has no other version blames the version.
        let server = try TestServer(
            identity: stage.issuer.issue(for: api, key: TestKey(algorithm)), versions: .tls12...version)
        let client = try stage.client()
        try await client.expectRefuses(server, .cipherSuite)
        try server.replaceIdentity(stage.identity)
        try await client.expectReaches(server)
    }

    @Test(.enabled(if: Program.openssl.isUsable), arguments: bothVersions)
    func certificatesFromPlainOpenSSLCommandsPass(version: TLSProtocolVersion) async throws {
        let scratch = try ScratchFolder()
        try scratch.write("names", "subjectAltName=DNS:\(api)")
        let newKey = "-newkey rsa:2048 -nodes -subj"
        for command in [
            "req -x509 \(newKey) /CN=Private -keyout ca.key -out ca.pem",
            "req \(newKey) /CN=Server -keyout leaf.key -out leaf.csr",
            "x509 -req -in leaf.csr -CA ca.pem -CAkey ca.key -extfile names -out leaf.pem",
            "req -x509 \(newKey) /CN=Self -addext subjectAltName=DNS:\(api) -keyout self.key -out self.pem",
        ] {
            try await Program.openssl.output(command.split(separator: " ").map(String.init), in: scratch.url)
        }
        try await expectAccepted("leaf", under: "ca", in: scratch, at: version)
        try await expectAccepted("self", under: "self", in: scratch, at: version)
    }

    @Test(.enabled(if: Program.named("mkcert").isUsable), arguments: bothVersions)
    func certificatesFromMkcertPass(version: TLSProtocolVersion) async throws {
        let scratch = try ScratchFolder()
        try await Program.named("mkcert").output(
            ["-ecdsa", "-cert-file", "leaf.pem", "-key-file", "leaf.key", api],
            environment: ["CAROOT": scratch.url.path, "TRUST_STORES": "none"], in: scratch.url)
        try await expectAccepted("leaf", under: "rootCA", in: scratch, at: version)
    }

    private func expectAccepted(
        _ leaf: String, under anchor: String, in scratch: ScratchFolder, at version: TLSProtocolVersion
    ) async throws {
        let stage = try Stage(version)
        let identity = TestIdentity(
            certificate: try X509Certificate(contentsOf: scratch.url.appending(path: leaf + ".pem")),
            key: try TestKey(pem: String(contentsOf: scratch.url.appending(path: leaf + ".key"), encoding: .utf8)))
        let policy = try TransportPolicy.anchoring(
            X509Certificate(contentsOf: scratch.url.appending(path: anchor + ".pem")))
        try await stage.client(policy).expectReaches(stage.server(identity))
    }
}
