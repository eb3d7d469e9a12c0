import Foundation
import Pinlatch
import PinlatchTestSupport
import PinlatchTesting
import Testing

/// The files in Policies/ mean what their comments say, on the chains in TestCerts/.
struct ExamplePolicyTests {
    private static let names: [String] = ["legacy-exception", "private-ca", "rollover", "strict", "trustkit"]
    private static let api: String = "api.example.com"
    private static let database: String = "db.internal.example.com"

    @Test func everyExampleIsTested() throws {
        let files: [String] = try FileManager.default.contentsOfDirectory(
            atPath: Locations.package.appending(path: "Policies").path)
        #expect(files.sorted() == Self.names.map { "\($0).plist" })
    }

    @Test(arguments: names, ["2026-01-01", "2050-01-01", "2119-12-31"])
    func onlyTheLegacyExampleEverWarns(name: String, day: String) throws {
        let warnings: [PolicyFinding] = try load(name, on: day).warnings
        #expect(warnings.count == (name == "legacy-exception" ? 1 : 0), "\(warnings)")
        #expect(warnings.allSatisfy { "\($0)".contains("NSExceptionMinimumTLSVersion") })
    }

    /// The control for each refusal below: the roots alone take all of these, the forgery included.
    @Test(arguments: ["api", "api-old", "api-backup", "api-rogue", "internal-public"], ["2020-01-01", "2119-12-31"])
    func theChainsPassWithNoPolicyForACentury(chain: String, day: String) throws {
        let host: String = chain.hasPrefix("api") ? Self.api : Self.database
        #expect(try refusal(by: TransportPolicy(), of: chain, for: host, on: day) == nil)
    }

    @Test(
        arguments: [
            ("strict", "api", api, nil), ("strict", "api-backup", api, nil), ("strict", "api-old", api, .pinMismatch),
            ("strict", "api-rogue", api, .pinMismatch), ("strict", "internal-public", database, .unlistedHost),
            ("private-ca", "internal", database, nil), ("private-ca", "internal-public", database, .untrustedChain),
            ("private-ca", "internal", api, .untrustedChain), ("private-ca", "api", api, nil),
            ("trustkit", "api", api, nil), ("trustkit", "api-old", api, nil),
            ("trustkit", "api-rogue", api, .pinMismatch),
            ("legacy-exception", "api", "legacy.example.com", .hostMismatch),
        ] as [(String, String, String, Refusal.Code?)])
    func judgesChains(name: String, chain: String, host: String, code: Refusal.Code?) throws {
        #expect(try refusal(by: load(name), of: chain, for: host) == code)
    }

    @Test(arguments: [
        ("2025-01-31", ["api-old", "api-backup"]), ("2025-02-01", ["api-old", "api", "api-backup"]),
        ("2025-03-01", ["api", "api-backup"]), ("2119-12-31", ["api", "api-backup"]),
    ])
    func rolloverMovesFromTheOldKeyToTheNew(day: String, accepted: [String]) throws {
        let policy: TransportPolicy = try load("rollover")
        for chain in ["api-old", "api", "api-backup", "api-rogue"] {
            let code: Refusal.Code? = try refusal(by: policy, of: chain, for: Self.api, on: day)
            #expect(code == (accepted.contains(chain) ? nil : .pinMismatch), "\(chain)")
        }
    }

    @Test func strictRequiresTLS13() throws {
        let rules: HostRules = try load("strict").rules(for: HostName(Self.api))
        #expect(rules.minimumTLS == .tls13 && !rules.allowsCleartext)
    }

    @Test(arguments: ["legacy.example.com", "sub.legacy.example.com", "example.com", api])
    func theLegacyExceptionLoosensOneHost(host: String) throws {
        let isLegacy: Bool = host == "legacy.example.com"
        let rules: HostRules = try load("legacy-exception").rules(for: HostName(host))
        #expect(rules.allowsCleartext == isLegacy)
        #expect(rules.requiresForwardSecrecy == !isLegacy)
        #expect(rules.minimumTLS == (isLegacy ? .tls10 : .tls12))
    }

    @Test(arguments: ["example.com", "a.b.example.com", "status.example.com"])
    func trustKitPinsAllButTheExcludedSubdomain(host: String) throws {
        #expect(try load("trustkit").rules(for: HostName(host)).isPinned == (host != "status.example.com"))
    }

    @Test(arguments: ["api", "internal"])
    func eachKeyBelongsToItsChain(name: String) throws {
        let key = try TestKey(pem: String(contentsOf: testCert("\(name).key"), encoding: .utf8))
        #expect(try X509Certificate.all(contentsOf: testCert("\(name).pem")).first?.keyHash == key.hash)
    }

    private func load(_ name: String, on day: String = "2026-01-01") throws -> TransportPolicy {
        try TransportPolicy(contentsOf: Locations.package.appending(path: "Policies/\(name).plist"), at: start(of: day))
    }

    private func refusal(
        by policy: TransportPolicy, of chain: String, for host: String, on day: String = "2026-01-01"
    ) throws -> Refusal.Code? {
        let evaluator = TrustEvaluator(
            policy: policy, roots: try TrustRoots(contentsOf: testCert("roots.pem")))
        do {
            try evaluator.evaluate(
                X509Certificate.all(contentsOf: testCert("\(chain).pem")), for: HostName(host), at: start(of: day))
            return nil
        } catch let refusal as Refusal {
            return refusal.code
        }
    }

    private func testCert(_ name: String) -> URL { Locations.package.appending(path: "TestCerts/\(name)") }

    private func start(of day: String) throws -> Date { try Date("\(day)T00:00:00Z", strategy: .iso8601) }
}
