import Foundation
import PinlatchOpenSSL
import PinlatchSupport
import PinlatchTestSupport
import PinlatchTesting
import Testing

@testable import PinlatchTrust

@Suite struct PathBuildingTests {
    @Test func theRefusalOfThePathThatGotFurthestIsReported() throws {
        let root = try TestAuthority()
        let issuer = try root.intermediate()
        let expired = try root.crossSign(issuer, validity: .expired).certificate
        let forged = try TestAuthority { $0.imitating = root.certificate }.crossSign(issuer).certificate
        let leaf = try issuer.issue(for: api).certificate
        let rules = DomainPolicy(pins: [Pin(key: try TestKey().hash)])
        for isReversed in [false, true] {
            func code(_ others: [X509Certificate]) throws -> Refusal.Code? {
                try root.refusal(of: [leaf] + (isReversed ? others.reversed() : others), by: rules)?.code
            }
            #expect(try code([forged]) == .untrustedChain)
            #expect(try code([forged, expired]) == .expired)
            #expect(try code([forged, expired, issuer.certificate]) == .pinMismatch)
        }
    }

    @Test func aCertificateIsValidThroughItsLastSecond() throws {
        let root = try TestAuthority()
        let leaf = try root.issue(for: api).certificate
        let times = [leaf.notBefore - 0.5, leaf.notBefore, leaf.notAfter, leaf.notAfter + 0.5, leaf.notAfter + 1]
        #expect(try times.map { try root.refusal(of: [leaf], at: $0)?.code } == [.expired, nil, nil, nil, .expired])
    }

    @Test func aTangleOfCrossSignsEndsAtTheLimits() throws {
        let root = try TestAuthority()
        let authorities = try (0..<15).map { _ in
            try TestAuthority(name: "One Name") { $0.extensions["subjectKeyIdentifier"] = "none" }
        }
        let leaf = try authorities[0].issue(for: api) { $0.extensions["authorityKeyIdentifier"] = nil }.certificate
        let refusal = try #require(try root.refusal(of: [leaf] + authorities.map(\.certificate)))
        #expect(refusal.code == .untrustedChain && refusal.description.contains("limit of 1024 steps"))
        #expect(try authorities[0].refusal(of: [leaf] + authorities.reversed().map(\.certificate)) == nil)
    }

    /// Each root ends one path, and a pin on its certificate passes on that path alone.
    @Test(arguments: [(32, 0), (33, 1)])
    func atMost32PathsAreTried(count: Int, untried: Int) throws {
        let key = try TestKey()
        let roots = try (0..<count).map { _ in try TestAuthority(name: "One Root", key: key) }
        let leaf = try roots[0].issue(for: api).certificate
        let refusals: [Refusal] = try roots.compactMap { root in
            let policy = try TransportPolicy(domains: [api: DomainPolicy(pins: [Pin(certificate: root.certificate)])])
            return try TrustEvaluator(policy: policy, roots: TrustRoots(roots.map(\.certificate))).refusal(of: [leaf])
        }
        #expect(refusals.count == untried)
        #expect(refusals.allSatisfy { $0.code == .pinMismatch && $0.description.contains("limit of 32 paths") })
    }

    @Test(arguments: [
        ("a.example.com", true), (".example.com", true), ("A.Example.COM", true), ("b.example.com", false),
    ])
    func aWildcardDoesNotCoverAnExcludedHost(excluded: String, isRefused: Bool) throws {
        let root = try TestAuthority { $0.extensions["nameConstraints"] = "critical,excluded;DNS:\(excluded)" }
        let refusal = try root.refusal(of: root.issue(for: "*.example.com").chain, for: "a.example.com")
        #expect(refusal?.code == (isRefused ? .untrustedChain : nil))
    }

    @Test(arguments: [
        ("*.example.com", "my_bucket.example.com", true), ("*.Example.COM", "_a.example.com", true),
        ("*.my_zone.example", "a.my_zone.example", true), ("*.example.com", "a.b_c.example.com", false),
        ("*.com", "a_b.com", false), ("a*.example.com", "a_b.example.com", false),
        ("*.example.com", "a_b.example.org", false), ("a-b.example.com", "a_b.example.com", false),
    ])
    func aWildcardCoversALabelWithAnUnderscore(name: String, host: String, isCovered: Bool) throws {
        let root = try TestAuthority()
        #expect(try root.refusal(of: root.issue(for: name).chain, for: host)?.code == (isCovered ? nil : .hostMismatch))
    }

    /// Five levels of twins give 32 paths, each with `constraints` × `names` comparisons at each level.
    @Test(arguments: [(2, 2, 32), (500, 1900, 2), (400, 5700, 0)])
    func costlyPathsEndAtTheLimitOfWork(constraints: Int, names: Int, tried: Int) throws {
        let limits = (0..<constraints).map { "excluded;DNS:\($0).no" }.joined(separator: ",")
        let root = try TestAuthority()
        var issuer = root
        var sent: [X509Certificate] = []
        for _ in 0..<5 {
            let next = try issuer.intermediate { $0.extensions["nameConstraints"] = limits }
            let twin = try issuer.crossSign(next) { $0.extensions["nameConstraints"] = limits }
            sent += [next.certificate, twin.certificate]
            issuer = next
        }
        let leaf = try issuer.issue(for: api) { $0.names += (0..<names).map { "\($0).ok" } }.certificate
        let seen = Locked(0)
        let objection = CustomCheck("count") { _ in
            seen.withLock { $0 += 1 }
            throw CancellationError()
        }
        let evaluator = TrustEvaluator(
            policy: TransportPolicy(), roots: TrustRoots([root.certificate]), checks: [objection])
        let refusal = try #require(try evaluator.refusal(of: [leaf] + sent))
        #expect(seen.current == tried)
        #expect(refusal.description.contains("limit of work") == (tried < 32))
        #expect(try root.refusal(of: [leaf] + sent)?.reason.contains("more work") == (tried == 0 ? true : nil))
    }

    @Test func everyRootOfThisMachineMeetsTheRulesForAnAnchor() throws {
        let bundle = try #require(SystemRoots.bundles.first(where: FileManager.default.fileExists))
        let roots = try X509Certificate.all(contentsOf: URL(filePath: bundle))
        let (leaf, host) = (try PathMember(der: TestAuthority().issue(for: api).certificate.der), try HostName(api))
        #expect(roots.count > 50)
        for root in roots {
            let path = CandidatePath(leaf: leaf, issuers: [try PathMember(der: root.der)])
            try path.checkProfile(for: host)
            try path.checkKeys(for: host)
        }
    }
}
