import Foundation
import PinlatchSupport
import PinlatchTestSupport
import PinlatchTesting
import Testing

struct VerifyTests {
    private struct Result: Decodable {
        let verdict: String
        let code: String?
        let chain: [[String: String]]
        let acceptedUntil: String?
        let laterCode: String?
    }

    private let verify: [String] = ["verify", "--host", Bench.host, "--chain", "chain.pem", "--roots", "roots.pem"]

    @Test func severalPoliciesAnswerInOrder() async throws {
        let bench = try Bench()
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
        let bench = try Bench()
        let accepted: Program.Outcome = try await bench.run(verify)
        #expect(accepted.status == 0 && accepted.output.hasPrefix("accepted: \(Bench.host)"))
        #expect(try await bench.run(verify + ["--json", "--at", "2999-01-01"]).json(Result.self).code == "expired")
        try bench.writePolicy("p.plist", own: "<key>UnlistedDomains</key><string>refuse</string>")
        #expect(try await bench.run(verify + ["--json", "--policy=p.plist"]).json(Result.self).code == "unlisted-host")
    }

    @Test func aPolicyThatDoesNotLoadStopsEveryVerdict() async throws {
        let bench = try Bench()
        try bench.writePolicy("bad.plist", entry: "<key>Pins</key><array/>")
        let outcome: Program.Outcome = try await bench.run(verify + ["--policy=right.plist", "--policy=bad.plist"])
        #expect(outcome.status == 2 && outcome.output.isEmpty && outcome.errors.contains("\(Bench.host) > Pins"))
    }

    @Test func eachReleaseIsJudgedAtTheFutureDate() async throws {
        let bench = try Bench()
        func day(_ count: Double) -> String { Date(timeIntervalSinceNow: count * 86_400).timestamp }
        func pin(_ hash: SPKIHash, _ edge: String, _ time: String) -> String {
            "<dict><key>SPKI-SHA256-BASE64</key><string>\(hash)</string><key>\(edge)</key><date>\(time)</date></dict>"
        }
        let (key, end): (SPKIHash, String) = (bench.identity.key.hash, day(100))
        let ending: String = pin(key, "NotAfter", end) + pin(try TestKey().hash, "NotAfter", day(50))
        try bench.writePolicy("1/Info.plist", entry: "<key>Pins</key><array>\(ending)</array>")
        try bench.writePolicy("2/Info.plist", entry: "<key>Pins</key><array>\(pin(key, "NotBefore", end))</array>")
        let releases: [String] = verify + ["--json", "--policy=1/Info.plist", "--policy=2/Info.plist"]

        let today: [Result] = try await bench.run(releases).json([Result].self)
        #expect(today.map(\.code) == [nil, "pin-mismatch"])
        #expect(today.first?.acceptedUntil == end && today.first?.laterCode == "pins-expired")

        let outcome: Program.Outcome = try await bench.run(releases + ["--at", end])
        let later: [Result] = try outcome.json([Result].self)
        #expect(
            outcome.status == 1 && later.map(\.code) == ["pins-expired", nil] && later.last?.laterCode == "expired")
        #expect(
            outcome.errors.contains("1/Info.plist:1: warning") && outcome.errors.contains("2/Info.plist:1: warning"))
    }

    @Test func everyReleaseThatDoesNotLoadIsNamedByItsPath() async throws {
        let bench = try Bench()
        try bench.writePolicy("1/Info.plist", entry: "<key>Pins</key><array/>")
        let outcome: Program.Outcome = try await bench.run(verify + ["--policy=1/Info.plist", "--policy=2/Info.plist"])
        #expect(outcome.status == 2 && outcome.errors.contains("1/Info.plist:1: error"))
        #expect(outcome.errors.contains("2/Info.plist: error: can't read"))
    }

    @Test func anAcceptanceSaysWhatReportOnlyLetThrough() async throws {
        let bench = try Bench()
        try bench.writePolicy("p.plist", entry: Bench.pins(TestKey().hash) + "<key>ReportOnly</key><true/>")
        let outcome: Program.Outcome = try await bench.run(verify + ["--policy=p.plist"])
        #expect(outcome.status == 0 && outcome.output.contains("would be refused (pin-mismatch)"))
        #expect(try await !bench.run(verify + ["--policy=right.plist"]).output.contains("would be refused"))
    }
}
