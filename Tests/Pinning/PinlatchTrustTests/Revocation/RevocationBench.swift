import Foundation
import PinlatchTesting
import PinlatchTrust
import Testing

/// A root, an intermediate and a server's certificate, judged by a clock that stands on a whole second.
struct RevocationBench {
    let now: Date = .init(timeIntervalSince1970: Date().timeIntervalSince1970.rounded(.down))
    let root: TestAuthority
    let issuer: TestAuthority
    let server: TestIdentity

    var leaf: X509Certificate { server.certificate }

    init(
        key: TestKey? = nil, issuer configure: (inout TestCertificateTemplate) -> Void = { _ in },
        leaf configureLeaf: (inout TestCertificateTemplate) -> Void = { _ in }
    ) throws {
        root = try TestAuthority(name: "Root")
        issuer = try root.intermediate(name: "Issuer", key: key, configure: configure)
        server = try issuer.issue(for: api, configure: configureLeaf)
    }

    func hours(_ count: Double) -> Date { now + count * 3600 }

    func judge(
        _ chain: [X509Certificate]? = nil, lists: [TestRevocationList]? = nil, stapling: Stapling = .ignore,
        staple: Data? = nil, blocking keys: [SPKIHash] = [], anchors: [X509Certificate]? = nil, at time: Date? = nil
    ) throws -> Result<Verdict, Refusal> {
        let rules = DomainPolicy(
            anchors: (anchors ?? [root.certificate]).map { Anchor($0) },
            revocationLists: try lists?.flatMap { try RevocationList.all(in: $0.der) }, stapling: stapling)
        let evaluator = TrustEvaluator(
            policy: try TransportPolicy(domains: [api: rules], blockedKeys: keys), roots: TrustRoots([]))
        let host = try HostName(api)
        return Result { () throws(Refusal) in
            try evaluator.evaluate(
                chain ?? server.chain, for: host, evidence: HandshakeEvidence(ocspResponse: staple), at: time ?? now)
        }
    }
}

extension Result<Verdict, Refusal> {
    func expectPass(sourceLocation: SourceLocation = #_sourceLocation) {
        #expect(throws: Never.self, sourceLocation: sourceLocation) { try get() }
    }

    func expectRevoked(_ words: String, byRule: Bool = true, sourceLocation: SourceLocation = #_sourceLocation) {
        guard case .failure(let refusal) = self else {
            Issue.record("passed, but should say \"\(words)\"", sourceLocation: sourceLocation)
            return
        }
        #expect(
            refusal.code == .revoked && (refusal.rule != nil) == byRule, "\(refusal)", sourceLocation: sourceLocation)
        #expect(refusal.reason.contains(words), sourceLocation: sourceLocation)
    }
}
