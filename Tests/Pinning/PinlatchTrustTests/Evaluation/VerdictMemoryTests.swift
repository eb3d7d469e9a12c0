import Foundation
import PinlatchSupport
import PinlatchTesting
import Testing

@testable import PinlatchTrust

/// Each test has an acceptance remembered, and then changes one thing that it rested on.
@Suite struct VerdictMemoryTests {
    private let root: TestAuthority
    private let issuer: TestAuthority
    private let leaf: TestIdentity
    private let now: Date = .init()

    init() throws {
        root = try TestAuthority()
        issuer = try root.intermediate()
        leaf = try issuer.issue(for: api)
    }

    @Test func anotherHostIsJudgedByItsOwnNameAndRules() throws {
        let both: TestIdentity = try issuer.issue(for: api, "pay.example.com")
        let evaluator: TrustEvaluator = try evaluator(["pay.example.com": DomainPolicy(pins: [Pin(key: leaf.key.hash)])]
        )
        try remember(both.chain, in: evaluator)
        #expect(try evaluator.refusal(of: both.chain, for: "other.example.com")?.code == .hostMismatch)
        #expect(try evaluator.refusal(of: both.chain, for: "pay.example.com")?.code == .pinMismatch)
    }

    @Test func anotherChainAboveTheSameLeafIsJudgedAnew() throws {
        let evaluator: TrustEvaluator = try evaluator()
        try remember(leaf.chain, in: evaluator)
        let underStranger: X509Certificate = try TestAuthority().crossSign(issuer).certificate
        #expect(try evaluator.refusal(of: [leaf.certificate, underStranger])?.code == .untrustedChain)
        #expect(try evaluator.refusal(of: [leaf.certificate])?.code == .untrustedChain)
    }

    @Test func anotherCertificateForTheSameKeyIsJudgedAnew() throws {
        let evaluator: TrustEvaluator = try evaluator()
        try remember(leaf.chain, in: evaluator)
        let forged: X509Certificate = try TestAuthority().issue(for: api, key: leaf.key).certificate
        #expect(try evaluator.refusal(of: [forged, issuer.certificate])?.code == .untrustedChain)
    }

    @Test func anotherPolicyOnTheSameRootsSharesNothing() throws {
        let roots = TrustRoots([root.certificate])
        try remember(leaf.chain, in: TrustEvaluator(policy: TransportPolicy(), roots: roots))
        let pinned = try TransportPolicy(domains: [api: DomainPolicy(pins: [Pin(key: TestKey().hash)])])
        #expect(try TrustEvaluator(policy: pinned, roots: roots).refusal(of: leaf.chain)?.code == .pinMismatch)
    }

    @Test func anotherStapleIsJudgedAnew() throws {
        let evaluator: TrustEvaluator = try evaluator([api: DomainPolicy(stapling: .require)])
        func code(_ staple: Data?) throws -> Refusal.Code? {
            let host = try HostName(api)
            do { try evaluator.evaluate(leaf.chain, for: host, evidence: .init(ocspResponse: staple)) } catch {
                return error.code
            }
            return nil
        }
        #expect(try code(issuer.staple(for: leaf.certificate)) == nil)
        #expect(evaluator.memory.count == 1)
        #expect(try code(nil) == .revoked)
        #expect(try code(issuer.staple(for: leaf.certificate, status: .revoked(at: now - 60, reason: 1))) == .revoked)
    }

    @Test func bothEdgesOfAWindowHold() throws {
        let window = ValidityWindow(notBefore: now, notAfter: now + 10)
        let evaluator: TrustEvaluator = try evaluator([
            api: DomainPolicy(pins: [Pin(key: leaf.key.hash, window: window)])
        ])
        try remember(leaf.chain, in: evaluator)
        let codes: [Refusal.Code?] = try [9.999, 10, -0.001, 0].map {
            try evaluator.refusal(of: leaf.chain, at: now + $0)?.code
        }
        #expect(codes == [nil, .pinsExpired, .pinMismatch, nil])
    }

    @Test func aCertificateExpiresThoughItWasAcceptedASecondBefore() throws {
        let evaluator: TrustEvaluator = try evaluator()
        try remember(leaf.chain, in: evaluator, at: leaf.certificate.notAfter)
        #expect(try evaluator.refusal(of: leaf.chain, at: leaf.certificate.notAfter + 1)?.code == .expired)
    }

    @Test func theAppsChecksAreAskedEachTime() throws {
        let objects = Locked<Bool>(false)
        let check = CustomCheck("mood") { _ in if objects.current { throw CancellationError() } }
        let evaluator = TrustEvaluator(
            policy: TransportPolicy(), roots: TrustRoots([root.certificate]), checks: [check])
        #expect(try evaluator.refusal(of: leaf.chain) == nil)
        objects.withLock { $0 = true }
        #expect(try evaluator.refusal(of: leaf.chain)?.reason.contains("mood") == true)
    }

    @Test func aRememberedVerdictRaisesItsEventsAgain() throws {
        let kinds = Locked<[TrustEvent.Kind]>([])
        let rules = DomainPolicy(pins: [Pin(key: try TestKey().hash)], isReportOnly: true)
        let evaluator = TrustEvaluator(
            policy: try TransportPolicy(domains: [api: rules]), roots: TrustRoots([root.certificate]),
            onEvent: { event in kinds.withLock { $0.append(event.kind) } })
        try remember(leaf.chain, in: evaluator)
        #expect(try evaluator.refusal(of: leaf.chain, at: now) == nil)
        #expect(kinds.current == [.reportOnlyFailure, .accepted, .reportOnlyFailure, .accepted])
    }

    @Test func itIsBoundedAndKeepsNoRefusal() throws {
        let evaluator: TrustEvaluator = try evaluator()
        let wildcard: [X509Certificate] = try issuer.issue(for: "*.example.com").chain
        #expect(try evaluator.refusal(of: wildcard, for: "example.org")?.code == .hostMismatch)
        #expect(evaluator.memory.count == 0)
        for index in 0..<VerdictMemory.capacity + 10 {
            #expect(try evaluator.refusal(of: wildcard, for: "h\(index).example.com") == nil)
        }
        #expect(evaluator.memory.count == VerdictMemory.capacity)
    }

    private func evaluator(_ domains: DomainEntries<DomainPolicy> = [:]) throws -> TrustEvaluator {
        TrustEvaluator(policy: try TransportPolicy(domains: domains), roots: TrustRoots([root.certificate]))
    }

    private func remember(_ chain: [X509Certificate], in evaluator: TrustEvaluator, at moment: Date? = nil) throws {
        try #require(try evaluator.refusal(of: chain, at: moment ?? now) == nil)
        try #require(evaluator.memory.count == 1)
    }
}
