import Foundation
import PinlatchTestSupport
import PinlatchTesting
import Testing

/// Transparency and revocation in `explain` and `verify`.
struct EvidenceCommandTests {
    private struct Explained: Decodable {
        struct Item: Decodable {
            let topic: String
            let statement: String
            let keyPath: String?
        }

        let requiresTransparency: Bool
        let rules: [Item]
        let weakenings: [Item]
    }

    private static let logged: String = "<key>RequiresCertificateTransparency</key><true/>"
    private let bench: Bench
    private let logs: [TestLog]

    init() throws {
        bench = try Bench()
        logs = [try TestLog(operatorName: "A"), try TestLog(operatorName: "B")]
    }

    private func writePolicy(_ entry: String, whenStale: String = "enforce", age: TimeInterval = 0, own: String = "")
        throws
    {
        try write("logs.json", TestLogList(logs, timestamp: Date() - age).json)
        let settings: String =
            "<key>LogList</key><string>logs.json</string><key>WhenStale</key><string>\(whenStale)</string>"
        try bench.writePolicy(
            "p.plist",
            own: Bench.dictionary("Domains", Bench.dictionary(Bench.host, entry))
                + Bench.dictionary("CertificateTransparency", settings) + own)
    }

    private func write(_ name: String, _ data: Data) throws {
        try data.write(to: bench.folder.url.appending(path: name))
    }

    private func verify(_ flags: String...) async throws -> Program.Outcome {
        try await bench.run(
            ["verify", "--host", Bench.host, "--chain=chain.pem", "--roots=roots.pem", "--policy=p.plist"] + flags)
    }

    private func explain(_ flags: String...) async throws -> Explained {
        try await bench.run(["explain", "https://\(Bench.host)", "--policy=p.plist", "--json"] + flags).json(
            Explained.self)
    }

    @Test func explainShowsEachRuleAndWhatWeakensIt() async throws {
        try write("ca.crl", bench.authority.revocationList().der)
        try writePolicy(
            Self.logged + "<key>ReportOnly</key><true/><key>Stapling</key><string>require</string>"
                + "<key>RevocationLists</key><array><string>ca.crl</string></array>",
            whenStale: "skip", own: "<key>BlockedKeys</key><array><string>\(TestKey().hash)</string></array>")
        let fresh: Explained = try await explain()
        #expect(fresh.requiresTransparency)
        #expect(
            fresh.rules.filter { $0.keyPath != nil }.map { "\($0.topic): \($0.statement)" } == [
                "transparency: expected", "blocked keys: refused anywhere on the path", "revocation lists: 1",
                "OCSP staple: required",
            ])
        #expect(fresh.weakenings.map(\.topic) == ["ReportOnly", "WhenStale"])
        #expect(fresh.weakenings.last?.keyPath == "Pinlatch > CertificateTransparency")
        #expect(try await !explain("--at=2999-01-01").requiresTransparency)
    }

    @Test func verifyJudgesTheGivenSCTs() async throws {
        try writePolicy(Self.logged)
        let list: Data = try TestLog.sctList(logs.map { try $0.sct(for: bench.identity.certificate) })
        try write("good.sct", list)
        try write("cut.sct", list.dropLast())
        #expect(try await verify("--scts=good.sct").status == 0)
        for outcome in [try await verify(), try await verify("--scts=cut.sct")] {
            #expect(outcome.status == 1 && outcome.errors.contains("refused (transparency)"))
        }
    }

    @Test func verifyJudgesTheGivenStaple() async throws {
        try writePolicy("<key>Stapling</key><string>require</string>")
        try write("good.der", bench.authority.staple(for: bench.identity.certificate))
        try write(
            "bad.der", bench.authority.staple(for: bench.identity.certificate, status: .revoked(at: Date() - 7200)))
        #expect(try await verify("--staple=good.der").status == 0)
        for outcome in [try await verify(), try await verify("--staple=bad.der")] {
            #expect(outcome.status == 1 && outcome.errors.contains("refused (revoked)"))
        }
    }

    @Test(arguments: [("skip", Int32(0)), ("refuse", 1)])
    func verifyShowsAStaleList(whenStale: String, status: Int32) async throws {
        try writePolicy(Self.logged, whenStale: whenStale, age: 71 * 86_400)
        let outcome: Program.Outcome = try await verify()
        #expect(outcome.status == status && outcome.errors.contains("stale-log-list"), "\(outcome.errors)")
    }

    @Test(arguments: ["--staple", "--scts"])
    func evidenceThatCannotBeUsedIsPointedOut(flag: String) async throws {
        try writePolicy("")
        for (contents, status, words) in [
            ("", 2, "is empty"), ("MIIB\n", 2, "is text"), ("\u{0}\u{1}", 0, "is not checked"),
        ] {
            try write("file", Data(contents.utf8))
            let outcome: Program.Outcome = try await verify(flag, "file")
            #expect(outcome.status == status && outcome.errors.contains(words), "\(outcome.errors)")
        }
    }
}
