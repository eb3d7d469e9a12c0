import Foundation
import PinlatchSupport
import PinlatchTesting
import PinlatchTrust
import Testing

@Suite struct PinRuleTests {
    private let root: TestAuthority
    private let leaf: TestIdentity
    private let edge: Date = .init() + 3600

    init() throws {
        root = try TestAuthority()
        leaf = try root.intermediate().issue(for: api)
    }

    @Test(arguments: [(Pin.Position.any, [0, 1, 2]), (.leaf, [0]), (.ca, [1, 2])])
    func aPositionLimitsWhereAPinMatches(position: Pin.Position, places: [Int]) throws {
        for (index, certificate) in (leaf.chain + [root.certificate]).enumerated() {
            let rules = DomainPolicy(pins: [Pin(key: certificate.keyHash, position: position)])
            #expect(try root.refusal(of: leaf.chain, by: rules)?.code == (places.contains(index) ? nil : .pinMismatch))
        }
    }

    @Test func aWindowHoldsItsStartButNotItsEndAndAGapNeverUnpins() throws {
        let windows = [ValidityWindow(notAfter: edge), ValidityWindow(notBefore: edge + 10, notAfter: edge + 20)]
        let rules = DomainPolicy(pins: windows.map { Pin(key: leaf.key.hash, window: $0) }, whenPinsExpire: .unpin)
        let codes = try [-0.001, 0, 9.999, 10, 20].map {
            try root.refusal(of: leaf.chain, by: rules, at: edge + $0)?.code
        }
        #expect(codes == [nil, .pinMismatch, .pinMismatch, nil, nil])
    }

    @Test func anchorsRollOverAndNeverFallBackToTheRoots() throws {
        let next = try TestAuthority()
        let rules = DomainPolicy(
            anchors: [
                Anchor(root.certificate, window: ValidityWindow(notAfter: edge)),
                Anchor(next.certificate, window: ValidityWindow(notBefore: edge, notAfter: edge + 10)),
            ], whenPinsExpire: .unpin)
        func codes(_ chain: [X509Certificate]) throws -> [Refusal.Code?] {
            try [-1, 0, 10].map { try root.refusal(of: chain, by: rules, at: edge + $0)?.code }
        }
        #expect(try codes(leaf.chain) == [nil, .untrustedChain, .pinsExpired])
        #expect(try codes(next.issue(for: api).chain) == [.untrustedChain, nil, .pinsExpired])
    }

    @Test func aVerdictEndsAtTheNearestEdge() throws {
        let policy = try TransportPolicy(domains: [
            api: DomainPolicy(pins: [Pin(key: leaf.key.hash, window: ValidityWindow(notAfter: edge))])
        ])
        let verdict = try TrustEvaluator(policy: policy, roots: TrustRoots([root.certificate])).evaluate(
            leaf.chain, for: HostName(api))
        #expect(verdict.validity == leaf.certificate.notBefore..<edge)
        #expect(verdict.chain.certificates == leaf.chain + [root.certificate])
    }

    @Test func everySourceOfPinsMustHoldAndReportOnlyExcusesOnlyItsOwn() throws {
        let stranger = try TestKey().hash
        func refusal(leafPin: SPKIHash, caPin: SPKIHash) throws -> Refusal? {
            let policy = try TransportPolicy(
                domains: [api: DomainPolicy(pins: [Pin(key: stranger)], isReportOnly: true)],
                appTransportSecurity: AppTransportSecurity(pinnedDomains: [
                    api: PinnedDomain(leafIdentities: [leafPin], caIdentities: [caPin])
                ]))
            return try TrustEvaluator(policy: policy, roots: TrustRoots([root.certificate])).refusal(of: leaf.chain)
        }
        #expect(try refusal(leafPin: leaf.key.hash, caPin: root.key.hash) == nil)
        #expect(try refusal(leafPin: stranger, caPin: root.key.hash)?.code == .pinMismatch)
        #expect(try refusal(leafPin: leaf.key.hash, caPin: stranger)?.code == .pinMismatch)
    }

    @Test func aCustomCheckSeesOnlyChainsThatPassed() throws {
        let seen = Locked<[X509Certificate]>([])
        let evaluator = TrustEvaluator(
            policy: try TransportPolicy(domains: [api: DomainPolicy(pins: [Pin(key: leaf.key.hash)])]),
            roots: TrustRoots([root.certificate]),
            checks: [CustomCheck("log") { chain in seen.withLock { $0.append(chain.leaf) } }])
        #expect(try evaluator.refusal(of: TestIdentity.selfSigned(for: api).chain)?.code == .untrustedChain)
        #expect(try evaluator.refusal(of: root.issue(for: api).chain)?.code == .pinMismatch)
        #expect(try evaluator.refusal(of: leaf.chain) == nil)
        #expect(seen.current == [leaf.certificate])
    }

    @Test func additionalAnchorsJoinTheRootsButNotAHostsOwnAnchors() throws {
        let extra = try TestAuthority()
        let policy = try TransportPolicy(
            domains: ["own.example": DomainPolicy(anchors: [Anchor(root.certificate)])],
            additionalAnchors: [extra.certificate])
        let evaluator = TrustEvaluator(policy: policy, roots: TrustRoots([root.certificate]))
        let chain = try extra.issue(for: api, "own.example").chain
        #expect(try evaluator.refusal(of: leaf.chain) == nil && evaluator.refusal(of: chain) == nil)
        #expect(try evaluator.refusal(of: chain, for: "own.example")?.code == .untrustedChain)
    }
}
