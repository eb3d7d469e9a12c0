import Foundation
import PinlatchTesting
import PinlatchTrust
import Testing

struct StapleTests {
    let bench: RevocationBench

    init() throws { bench = try RevocationBench() }

    private func judge(
        status: TestCertificateStatus = .good, signer: TestAuthority? = nil,
        configure: (inout TestStapleTemplate) -> Void = { _ in }
    ) throws -> Result<Verdict, Refusal> {
        try bench.judge(
            stapling: .check,
            staple: bench.issuer.staple(for: bench.leaf, status: status, signer: signer, configure: configure))
    }

    @Test func followsTheMode() throws {
        let revoked: Data = try bench.issuer.staple(for: bench.leaf, status: .revoked(at: bench.now, reason: 4))
        try bench.judge(stapling: .ignore, staple: revoked).expectRevoked("was revoked", byRule: false)
        try bench.judge(stapling: .check).expectPass()
        try bench.judge(stapling: .require).expectRevoked("stapled no OCSP response")
        for mode in [Stapling.check, .require] {
            try bench.judge(stapling: mode, staple: bench.issuer.staple(for: bench.leaf)).expectPass()
            try bench.judge(stapling: mode, staple: revoked).expectRevoked("(superseded), says the stapled")
        }
    }

    @Test func underIgnoreOnlyTheAuthoritysRevocationCounts() throws {
        func judge(_ change: (inout TestStapleTemplate) -> Void) throws -> Result<Verdict, Refusal> {
            try bench.judge(staple: bench.issuer.staple(for: bench.leaf, status: .revoked, configure: change))
        }
        let forger = try TestKey()
        try judge { _ in }.expectRevoked("was revoked", byRule: false)
        try judge { $0.key = forger }.expectPass()
        try judge { $0.signature = .sha1 }.expectPass()
        try judge { $0.responseStatus = 3 }.expectPass()
        try judge { $0.answers[0].status = .unknown }.expectPass()
        try judge { $0.answers[0].certificate = bench.root.certificate }.expectPass()
        for junk in [Data(), Data([0]), Data(count: 65_000)] { try bench.judge(staple: junk).expectPass() }
    }

    @Test(arguments: [(1, true), (6, false)] as [(UInt8, Bool)])
    func underIgnoreARevocationOutlastsItsStapleUnlessItIsAHold(reason: UInt8, outlasts: Bool) throws {
        let staple = try bench.issuer.staple(
            for: bench.leaf, status: .revoked(at: bench.hours(-2), reason: reason), nextUpdate: bench.hours(1))
        try bench.judge(staple: staple).expectRevoked("was revoked", byRule: false)
        let later = try bench.judge(staple: staple, at: bench.hours(2))
        if outlasts { later.expectRevoked("was revoked", byRule: false) } else { later.expectPass() }
    }

    @Test(arguments: [("status_request", true), ("17,5", true), ("DER:0500", true), ("17", false)], [true, false])
    func mustStapleIsEnforcedUnderCheck(feature: (value: String, demands: Bool), isOnLeaf: Bool) throws {
        let strict = try RevocationBench(
            issuer: { if !isOnLeaf { $0.extensions["tlsfeature"] = feature.value } },
            leaf: { if isOnLeaf { $0.extensions["tlsfeature"] = feature.value } })
        let bare = try strict.judge(stapling: .check)
        if feature.demands { bare.expectRevoked("is must-staple") } else { bare.expectPass() }
        try strict.judge(stapling: .check, staple: strict.issuer.staple(for: strict.leaf)).expectPass()
        try strict.judge(stapling: .ignore).expectPass()
    }

    @Test func refusesWhatIsNoAnswer() throws {
        try judge(status: .unknown).expectRevoked("status unknown")
        try judge { $0.responseStatus = 3 }.expectRevoked("status is trylater")
        try judge { $0.extensions["1.2.3.4"] = "critical,DER:0500" }.expectRevoked("critical extension 1.2.3.4")
        try judge { $0.answers[0].extensions["1.2.3.4"] = "critical,DER:0500" }.expectRevoked("critical extension")
        try judge { $0.extensions["1.2.3.4"] = "DER:0500" }.expectPass()
    }

    @Test(arguments: ["SHA1", "SHA224", "SHA256", "SHA384", "SHA512"])
    func matchesTheSerialNumberAndTheIssuer(digest: String) throws {
        let sibling: X509Certificate = try bench.issuer.issue(for: api).certificate
        let namesake: X509Certificate = try bench.root.intermediate(name: "Issuer").certificate
        try judge { $0.answers[0].digest = digest }.expectPass()
        for (certificate, issuer) in [(sibling, bench.issuer.certificate), (bench.leaf, namesake)] {
            try judge {
                $0.answers[0].digest = digest
                $0.answers[0].certificate = certificate
                $0.answers[0].issuer = issuer
            }.expectRevoked("is for another certificate")
        }
    }

    @Test(arguments: [0, 1]) func aRevocationWinsAmongSeveralAnswers(place: Int) throws {
        func judgeWithRevocation(of certificate: X509Certificate) throws -> Result<Verdict, Refusal> {
            try judge {
                $0.answers += $0.answers
                $0.answers[place].certificate = certificate
                $0.answers[place].digest = "SHA256"
                $0.answers[place].status = .revoked
            }
        }
        try judgeWithRevocation(of: bench.leaf).expectRevoked("was revoked")
        try judgeWithRevocation(of: bench.root.certificate).expectPass()
    }

    @Test(arguments: [(2.0, 2.0), (nil, 23.0)] as [(Double?, Double)])
    func holdsExactlyWhileItIsFresh(nextUpdate: Double?, lasts: Double) throws {
        let staple: Data = try bench.issuer.staple(
            for: bench.leaf, thisUpdate: bench.hours(-1), nextUpdate: nextUpdate.map(bench.hours))
        let (start, end): (Date, Date) = (bench.hours(-1) - 300, bench.hours(lasts) + 300)
        #expect(try bench.judge(stapling: .check, staple: staple).get().validity == start..<end)
        try bench.judge(stapling: .check, staple: staple, at: start).expectPass()
        try bench.judge(stapling: .check, staple: staple, at: end - 1).expectPass()
        try bench.judge(stapling: .check, staple: staple, at: start - 1).expectRevoked("is not valid until")
        try bench.judge(stapling: .check, staple: staple, at: end).expectRevoked("is stale")
    }

    @Test(arguments: [true, false]) func checksTheSignature(byKey: Bool) throws {
        let key = try TestKey()
        for signer in [nil, try bench.issuer.responder()] {
            try judge(signer: signer) { $0.namesResponderByKey = byKey }.expectPass()
            try judge(signer: signer) { ($0.namesResponderByKey, $0.key) = (byKey, key) }.expectRevoked("badly signed")
            try judge(signer: signer) { $0.signature = .sha1 }.expectRevoked("is signed with SHA1")
        }
    }

    @Test func refusesASignerWithoutAuthority() throws {
        let issuer: TestAuthority = bench.issuer
        let impostor = try TestAuthority(certificate: issuer.certificate, key: TestKey())
        let cases: [(TestAuthority, String)] = [
            (bench.server.asAuthority, "lacks the key usages"), (bench.root, "was not issued by CN=Issuer"),
            (try bench.root.responder(), "was not issued by"), (try impostor.responder(), "was not issued by"),
            (try issuer.intermediate().responder(), "was not issued by"),
            (try issuer.responder { $0.extensions["extendedKeyUsage"] = nil }, "lacks"),
            (try issuer.responder { $0.extensions["extendedKeyUsage"] = "anyExtendedKeyUsage" }, "lacks"),
            (try issuer.responder { $0.extensions["keyUsage"] = "keyAgreement" }, "lacks"),
            (try issuer.responder { $0.extensions["1.2.3.4"] = "critical,DER:0500" }, "critical and unknown"),
            (try issuer.responder(validity: .expired), "which expired"),
            (try issuer.responder(validity: .notYetValid), "which is not valid until"),
            (try issuer.responder(key: TestKey(.p224)), "not allowed: P-224"),
            (try issuer.responder(signature: .sha1), "was certified with SHA1"),
        ]
        for (signer, words) in cases { try judge(signer: signer).expectRevoked(words) }
    }

    @Test func refusesAResponderThatThePolicyDistrusts() throws {
        let responder: TestAuthority = try bench.issuer.responder()
        let staple: Data = try bench.issuer.staple(for: bench.leaf, signer: responder)
        try bench.judge(lists: [bench.issuer.revocationList()], stapling: .check, staple: staple).expectPass()
        try bench.judge(stapling: .check, staple: staple, blocking: [responder.key.hash]).expectRevoked("blocked key")
        let list: TestRevocationList = try bench.issuer.revocationList(revoking: [responder.certificate])
        try bench.judge(lists: [list], stapling: .check, staple: staple).expectRevoked("is on the CRL")
    }

    @Test func aVerdictEndsWithTheResponder() throws {
        let validity = TestValidity(notBefore: bench.hours(-0.5), notAfter: bench.hours(1))
        let responder: TestAuthority = try bench.issuer.responder(validity: validity)
        #expect(try judge(signer: responder).get().validity == bench.hours(-0.5)..<bench.hours(1) + 1)
    }

    @Test func findsTheResponderAmongALimitedNumber() throws {
        let responder: TestAuthority = try bench.issuer.responder()
        let old: X509Certificate = try bench.issuer.responder(key: responder.key, validity: .expired).certificate
        try judge(signer: responder) { $0.certificates.insert(contentsOf: repeatElement(old, count: 15), at: 0) }
            .expectPass()
        try judge(signer: responder) { $0.certificates += repeatElement(old, count: 16) }.expectRevoked("limit of 16")
    }

    @Test func cannotBeCheckedWithoutAnIssuer() throws {
        let staple: Data = try bench.issuer.staple(for: bench.leaf)
        try bench.judge([bench.leaf], stapling: .check, anchors: [bench.leaf]).expectPass()
        try bench.judge([bench.leaf], stapling: .check, staple: staple, anchors: [bench.leaf])
            .expectRevoked("the path has no issuer")
    }

    @Test func everyTruncationIsRefused() throws {
        let staple: Data = try bench.issuer.staple(for: bench.leaf, signer: bench.issuer.responder())
        let cuts: [Data] = staple.indices.map { staple[..<$0] }
        for cut in cuts + [staple + Data([0])] {
            try bench.judge(stapling: .check, staple: cut).expectRevoked("is unusable")
        }
    }

    @Test func noChangedByteClearsARevokedCertificate() throws {
        let staple: Data = try bench.issuer.staple(for: bench.leaf, status: .revoked, signer: bench.issuer.responder())
        for index in staple.indices {
            var damaged: Data = staple
            damaged[index] ^= 0x21
            try bench.judge(stapling: .check, staple: damaged).expectRevoked("OCSP response")
        }
    }
}
