import Foundation
import PinlatchTesting
import PinlatchTrust
import Testing

struct RevocationListTests {
    let bench: RevocationBench

    init() throws { bench = try RevocationBench() }

    private func list(
        from start: Double = -1, to end: Double = 1, reason: UInt8? = nil
    ) throws -> TestRevocationList {
        try bench.issuer.revocationList(thisUpdate: bench.hours(start), nextUpdate: bench.hours(end)) {
            if let reason { $0.entries = [.init(bench.leaf, date: bench.hours(start), reason: reason)] }
        }
    }

    @Test func refusesAListedLeafOrIntermediate() throws {
        let sibling: X509Certificate = try bench.issuer.issue(for: api).certificate
        try bench.judge(lists: [bench.issuer.revocationList(revoking: [sibling]), bench.root.revocationList()])
            .expectPass()
        try bench.judge(lists: [list(reason: 1)]).expectRevoked("(keyCompromise), says the CRL of CN=Issuer")
        try bench.judge(lists: [list(), bench.root.revocationList(revoking: [bench.issuer.certificate])])
            .expectRevoked("CN=Issuer, in the chain of \(api), was revoked")
    }

    @Test func aSerialNumberCountsOnlyOnItsIssuersList() throws {
        try bench.judge(lists: [bench.root.revocationList(revoking: [bench.leaf])]).expectPass()
    }

    @Test func holdsExactlyWhileTheListIsInDate() throws {
        let lists: [TestRevocationList] = [try list()]
        #expect(try bench.judge(lists: lists).get().validity == bench.hours(-1)..<bench.hours(0.5))
        #expect(try bench.judge(lists: lists, at: bench.hours(0.5)).get().validity == bench.hours(0.5)..<bench.hours(1))
        try bench.judge(lists: lists, at: bench.hours(-1)).expectPass()
        try bench.judge(lists: lists, at: bench.hours(1) - 1).expectPass()
        try bench.judge(lists: lists, at: bench.hours(-1) - 1).expectRevoked("is not valid until")
        try bench.judge(lists: lists, at: bench.hours(1)).expectRevoked("is stale since")
        try bench.judge(lists: [bench.issuer.revocationList(nextUpdate: nil)]).expectRevoked("has no nextUpdate")
    }

    @Test func oneCurrentListIsEnoughAndEveryListCanRevoke() throws {
        try bench.judge(lists: [list(from: -9, to: -5), list(), list(from: 5, to: 9)]).expectPass()
        try bench.judge(lists: [list(from: -9, to: -5), list(from: 5, to: 9)]).expectRevoked("is stale")
        for other in [try list(from: -9, to: -5, reason: 1), try list(from: 5, to: 9, reason: 1)] {
            try bench.judge(lists: [list(), other]).expectRevoked("was revoked")
        }
        try bench.judge(lists: [list(), bench.root.revocationList(nextUpdate: bench.now)])
            .expectRevoked("CN=Root, in the chain of \(api), is stale")
    }

    @Test func onlyANewerListInForceLiftsAHold() throws {
        let hold: TestRevocationList = try list(from: -5, to: 5, reason: 6)
        try bench.judge(lists: [hold, list()]).expectPass()
        for other in [try list(from: -9, to: 9), try list(from: 1, to: 9), try list(reason: 6)] {
            try bench.judge(lists: [hold, other]).expectRevoked("(certificateHold)")
        }
    }

    @Test func refusesAForgeryEvenBesideAGoodList() throws {
        let key = try TestKey()
        let forged: TestRevocationList = try bench.issuer.revocationList { $0.key = key }
        try bench.judge(lists: [forged]).expectRevoked("is badly signed")
        try bench.judge(lists: [list(), forged]).expectRevoked("is badly signed")
    }

    @Test(arguments: [true, false]) func keepsTheKeysOfOneNameApart(hasKeyIdentifier: Bool) throws {
        let successor: TestAuthority = try bench.root.intermediate(name: "Issuer")
        let theirs: TestRevocationList = try successor.revocationList(revoking: [bench.leaf]) {
            if !hasKeyIdentifier { $0.extensions = [:] }
        }
        let anchors: [X509Certificate] = [bench.root.certificate] + (hasKeyIdentifier ? [] : [successor.certificate])
        try bench.judge(lists: [theirs, list(), bench.root.revocationList()], anchors: anchors).expectPass()
        try bench.judge(lists: [theirs], anchors: anchors).expectRevoked("is signed by another key")
    }

    @Test func refusesAPathThatNoListCovers() throws {
        try bench.judge(lists: [TestAuthority().revocationList()]).expectRevoked("no CRL of the policy")
        try bench.judge([bench.leaf], lists: [list()], anchors: [bench.leaf]).expectRevoked("no CRL of the policy")
    }

    @Test func aSecondPathIsNoWayAroundTheList() throws {
        let other = try TestAuthority()
        let chain: [X509Certificate] = bench.server.chain + [try other.crossSign(bench.issuer).certificate]
        let roots: [X509Certificate] = [bench.root.certificate, other.certificate]
        try bench.judge(chain, lists: [bench.root.revocationList()], anchors: roots).expectPass()
        try bench.judge(chain, lists: [bench.root.revocationList(revoking: [bench.issuer.certificate])], anchors: roots)
            .expectRevoked("was revoked")
    }

    @Test func aCrossSignDoesNotDodgeTheRootsList() throws {
        let other = try TestAuthority(name: "Other")
        let crossed = [bench.leaf, try other.crossSign(bench.issuer).certificate]
        let roots = [bench.root.certificate, other.certificate]
        let lists = [try list(), try bench.root.revocationList(revoking: [bench.issuer.certificate])]
        try bench.judge(crossed, lists: lists, anchors: roots).expectRevoked("ends at CN=Other, which has no CRL")
        try bench.judge(crossed + [bench.issuer.certificate], lists: lists, anchors: roots).expectRevoked("CRL")
        try bench.judge(crossed, lists: lists + [other.revocationList()], anchors: roots).expectPass()
        try bench.judge(crossed, lists: [list()], anchors: roots).expectPass()
        try bench.judge(crossed, lists: [other.revocationList()], anchors: roots).expectPass()

        let ended = Anchor(bench.root.certificate, window: ValidityWindow(notAfter: bench.hours(-1)))
        for anchors in [nil, [ended, Anchor(other.certificate)]] {
            let rules = DomainPolicy(anchors: anchors, revocationLists: lists.map(\.list))
            let evaluator = TrustEvaluator(policy: try TransportPolicy(domains: [api: rules]), roots: TrustRoots(roots))
            #expect(try evaluator.refusal(of: crossed)?.reason.contains("has no CRL") == true)
        }
    }

    @Test func needsCRLSignOnlyWhereThereIsAKeyUsage() throws {
        let without = try RevocationBench(issuer: { $0.extensions["keyUsage"] = "keyCertSign" })
        try without.judge(lists: [without.issuer.revocationList()]).expectRevoked("without cRLSign")
        let silent = try RevocationBench(issuer: { $0.extensions["keyUsage"] = nil })
        try silent.judge(lists: [silent.issuer.revocationList()]).expectPass()
    }

    @Test func needsAStrongHash() throws {
        let rsa = try RevocationBench(key: TestKey(.rsa(bits: 2048)))
        for signature in [TestSignature.sha256, .sha512, .sha256.pss] {
            try rsa.judge(lists: [rsa.issuer.revocationList { $0.signature = signature }]).expectPass()
        }
        for signature in [TestSignature.sha1, .sha1.pss] {
            try rsa.judge(lists: [rsa.issuer.revocationList { $0.signature = signature }]).expectRevoked("with SHA1")
        }
        let edwards = try RevocationBench(key: TestKey(.ed25519))
        try edwards.judge(lists: [edwards.issuer.revocationList()]).expectPass()
    }

    @Test(arguments: [
        ("deltaCRL", "critical,DER:020101", "a delta CRL"), ("deltaCRL", "DER:020101", "a delta CRL"),
        ("issuingDistributionPoint", "critical,indirectCRL:TRUE", "an indirect CRL"),
        ("issuingDistributionPoint", "critical,onlysomereasons:keyCompromise", "only some reasons"),
        ("1.2.3.4", "critical,DER:0500", "the critical extension 1.2.3.4"),
    ])
    func refusesAKindOfListThatItCannotApply(name: String, value: String, words: String) throws {
        try bench.judge(lists: [list(), bench.issuer.revocationList { $0.extensions[name] = value }])
            .expectRevoked(words)
        try bench.judge(lists: [bench.issuer.revocationList { $0.extensions["1.2.3.4"] = "DER:0500" }]).expectPass()
    }

    @Test(arguments: [
        ("1.2.3.4", "critical,DER:0500", "entry extension 1.2.3.4"),
        ("certificateIssuer", "DER:3003820161", "indirect"),
    ])
    func refusesAListWithAnEntryThatItCannotApply(name: String, value: String, words: String) throws {
        let odd: TestRevocationList = try bench.issuer.revocationList(revoking: [bench.root.certificate]) {
            $0.entries[0].extensions[name] = value
        }
        try bench.judge(lists: [odd]).expectRevoked(words)
    }

    @Test(arguments: [
        ("onlyuser:TRUE", true, false), ("onlyCA:TRUE", false, true), ("onlyAA:TRUE", false, false),
        ("fullname:URI:http://ca.example/1.crl", true, false), ("fullname:URI:http://ca.example/2.crl", false, false),
    ])
    func honoursTheScope(scope: String, coversLeaf: Bool, coversIssuer: Bool) throws {
        let sharded = try RevocationBench(leaf: {
            $0.extensions["crlDistributionPoints"] = "URI:http://ca.example/1.crl"
        })
        for (authority, isCovered) in [(sharded.issuer, coversLeaf), (sharded.root, coversIssuer)] {
            let part: TestRevocationList = try authority.revocationList {
                $0.extensions["issuingDistributionPoint"] = "critical,\(scope)"
            }
            let outcome: Result<Verdict, Refusal> = try sharded.judge(lists: [part])
            if isCovered { outcome.expectPass() } else { outcome.expectRevoked("does not cover") }
            try sharded.judge(lists: [part, authority.revocationList()]).expectPass()
        }
    }
}
