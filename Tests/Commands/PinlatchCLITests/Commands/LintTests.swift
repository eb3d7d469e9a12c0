import Foundation
import PinlatchTestSupport
import PinlatchTesting
import Testing

struct LintTests {
    private struct Result: Decodable {
        struct Finding: Decodable {
            let severity: String
            let keyPath: String
            let message: String
            let line: Int?
        }

        let findings: [Finding]
    }

    @Test func onlyStrictFailsOnAWarning() async throws {
        let bench = try Bench()
        let clean: Program.Outcome = try await bench.run(["lint", "--strict", "right.plist"])
        #expect(clean.status == 0 && clean.output == "right.plist: no findings\n" && clean.errors.isEmpty)
        try bench.writePolicy("app/p.plist", entry: "\n\n" + Bench.pins(bench.identity.key.hash))
        for (flags, status) in [([String](), 0), (["--strict"], 1)] {
            let outcome: Program.Outcome = try await bench.run(["lint", "app/p.plist"] + flags)
            #expect(outcome.status == status && outcome.output.hasSuffix("app/p.plist: 1 warning\n"))
            #expect(outcome.output.hasPrefix("app/p.plist:3: warning: Pinlatch > Domains > \(Bench.host) > Pins: "))
        }
    }

    @Test func errorsAndWarningsAreListedTogether() async throws {
        let bench = try Bench()
        try bench.folder.write("list.dat", Bench.host)
        let entry: String = "<key>IncludesSubdomains</key><true/>\n<key>Pins</key><array/>\n<key>Stappling</key><true/>"
        try bench.writePolicy("p.plist", entry: entry)
        let command: [String] = ["lint", "p.plist", "--strict", "--public-suffixes", "list.dat"]
        let outcome: Program.Outcome = try await bench.run(command + ["--json"])
        let findings: [Result.Finding] = try outcome.json(Result.self).findings
        #expect(outcome.status == 2 && findings.map(\.severity) == ["warning", "error", "error"])
        #expect(findings.map(\.line) == [1, 2, 3] && findings.last?.keyPath.hasSuffix("Stappling") == true)
        #expect(try await bench.run(command).output.hasSuffix("p.plist: 2 errors, 1 warning\n"))
    }

    @Test(arguments: [("none.plist", "can't read", nil), (".", "can't read", nil), ("cut.plist", "dict", 2)])
    func aFileThatCannotBeReadIsAFindingToo(file: String, reason: String, line: Int?) async throws {
        let bench = try Bench()
        try bench.folder.write("cut.plist", "<plist>\n<dict></plist>")
        let outcome: Program.Outcome = try await bench.run(["lint", file, "--json"])
        let findings: [Result.Finding] = try outcome.json(Result.self).findings
        #expect(outcome.status == 2 && findings.map(\.severity) == ["error"] && findings.map(\.line) == [line])
        #expect(findings.first?.message.contains(reason) == true)
    }

    @Test func theTimeDecidesWhichPinsEndSoon() async throws {
        let bench = try Bench()
        let pins: String = """
            <key>Pins</key><array><string>\(try TestKey().hash)</string><dict><key>NotAfter</key><string>2999-01-01</string>
            <key>SPKI-SHA256-BASE64</key><string>\(try TestKey().hash)</string></dict></array>
            """
        try bench.writePolicy("p.plist", entry: pins)
        #expect(try await bench.run(["lint", "--strict", "p.plist"]).status == 0)
        let outcome: Program.Outcome = try await bench.run(["lint", "--strict", "p.plist", "--at", "2998-12-20"])
        #expect(outcome.status == 1 && outcome.output.contains("ends within 30 days"))
    }
}
