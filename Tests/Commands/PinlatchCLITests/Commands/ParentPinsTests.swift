import Foundation
import PinlatchSupport
import PinlatchTestSupport
import PinlatchTesting
import Testing

/// The server has the child's key, which its parent does not pin.
struct ParentPinsTests {
    private let bench: Bench

    init() throws { bench = try Bench() }

    private func writePolicy(child: String, drops: Bool) throws {
        let parent = try "<key>IncludesSubdomains</key><true/>" + Bench.pins(TestKey().hash, TestKey().hash)
        let entries =
            Bench.dictionary("example.test", parent)
            + Bench.dictionary(Bench.host, child + "<key>InsecureDropsParentRules</key><\(drops)/>")
        try bench.writePolicy("p.plist", own: Bench.dictionary("Domains", entries))
    }

    private func verify(at time: Date) async throws -> Program.Outcome {
        try await bench.run([
            "verify", "--host", Bench.host, "--chain", "chain.pem", "--roots", "roots.pem", "--policy", "p.plist",
            "--at", time.timestamp,
        ])
    }

    private func explanation() async throws -> String {
        try await bench.run(["explain", "https://\(Bench.host)", "--policy", "p.plist"]).output
    }

    private func expect(_ outcome: Program.Outcome, isRefusedByParent: Bool) {
        #expect(outcome.status == (isRefusedByParent ? 1 : 0))
        #expect((outcome.output + outcome.errors).contains("refused (pin-mismatch)") == isRefusedByParent)
    }

    @Test(arguments: [false, true])
    func theyHoldBesideAReportOnlyChild(drops: Bool) async throws {
        try writePolicy(child: Bench.pins(bench.identity.key.hash) + "<key>ReportOnly</key><true/>", drops: drops)
        expect(try await verify(at: Date()), isRefusedByParent: !drops)
        let words = drops ? "drops the Pins of Pinlatch > Domains > example.test" : "example.test still hold"
        #expect(try await explanation().contains(words))
    }

    @Test(arguments: [false, true])
    func theyTakeOverWhenTheChildsHaveEnded(drops: Bool) async throws {
        let end = Date() + 3600
        try writePolicy(
            child: """
                <key>WhenPinsExpire</key><string>unpin</string><key>Pins</key><array><dict>
                <key>SPKI-SHA256-BASE64</key><string>\(bench.identity.key.hash)</string>
                <key>NotAfter</key><string>\(end.timestamp)</string></dict></array>
                """, drops: drops)
        expect(try await verify(at: end - 1), isRefusedByParent: false)
        expect(try await verify(at: end), isRefusedByParent: !drops)
        #expect(try await explanation().contains("one must match from \(end.timestamp)") != drops)
    }
}
