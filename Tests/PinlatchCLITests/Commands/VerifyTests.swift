import PinlatchTestSupport
import PinlatchTesting
import Testing

struct VerifyTests {
    private struct Result: Decodable {
        let verdict: String
        let code: String?
        let chain: [[String: String]]
    }

    private let verify: [String] = ["verify", "--host", Bench.host, "--chain", "chain.pem", "--roots", "roots.pem"]

    @Test func severalPoliciesAnswerInOrder() async throws {
        let bench: Bench = try Bench()
        let outcome: Program.Outcome = try await bench.run(
            verify + ["--policy=wrong.plist", "--policy=right.plist", "--json"])
        let results: [Result] = try outcome.json([Result].self)
        #expect(outcome.status == 1 && outcome.errors.hasPrefix("pinlatch: refused (pin-mismatch): "))
        #expect(results.map(\.verdict) == ["refused", "accepted"] && results.map(\.code) == ["pin-mismatch", nil])
        let path: [[String: String]] = [bench.identity.certificate, bench.authority.certificate].map {
            ["subject": $0.subject, "pin": $0.keyHash.description]
        }
        #expect(results.map(\.chain) == [path, path])
    }

    @Test func theTimeAndUnlistedHostsCount() async throws {
        let bench: Bench = try Bench()
        let accepted: Program.Outcome = try await bench.run(verify)
        #expect(accepted.status == 0 && accepted.output.hasPrefix("accepted: \(Bench.host)"))
        #expect(try await bench.run(verify + ["--json", "--at", "2999-01-01"]).json(Result.self).code == "expired")
        try bench.writePolicy("p.plist", own: "<key>UnlistedDomains</key><string>refuse</string>")
        #expect(try await bench.run(verify + ["--json", "--policy=p.plist"]).json(Result.self).code == "unlisted-host")
    }

    @Test func aPolicyThatDoesNotLoadStopsEveryVerdict() async throws {
        let bench: Bench = try Bench()
        try bench.writePolicy("bad.plist", entry: "<key>Pins</key><array/>")
        let outcome: Program.Outcome = try await bench.run(verify + ["--policy=right.plist", "--policy=bad.plist"])
        #expect(outcome.status == 2 && outcome.output.isEmpty && outcome.errors.contains("\(Bench.host) > Pins"))
    }
}
