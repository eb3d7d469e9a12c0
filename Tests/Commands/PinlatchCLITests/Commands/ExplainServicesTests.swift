import PinlatchTestSupport
import PinlatchTesting
import Testing

struct ExplainServicesTests {
    private struct Result: Decodable {
        let reportURLs: [String]
        let updateURL: String?
        let serial: Int
    }

    @Test func reportsUpdatesAndTheSerialAreShown() async throws {
        let bench = try Bench()
        let key: UpdatePublicKey = try UpdateSigningKey().publicKey
        let entry: String =
            try Bench.pins(TestKey().hash, TestKey().hash)
            + "<key>ReportURLs</key><array><string>https://r.test/pins</string></array>"
        let updates: String =
            "<key>URL</key><string>https://u.test/p</string><key>SigningKeys</key><array><string>\(key)</string></array>"
        try bench.writePolicy(
            "p.plist",
            own: Bench.dictionary("Domains", Bench.dictionary(Bench.host, entry)) + Bench.dictionary("Updates", updates)
                + "<key>Serial</key><integer>7</integer>")
        let command: [String] = ["explain", "https://\(Bench.host)/"]
        let text: String = try await bench.run(command + ["--policy=p.plist"]).output
        #expect(text.contains("    https://r.test/pins\n    from Pinlatch > Domains > \(Bench.host)\n"))
        #expect(text.contains("updates: https://u.test/p\n    signed by \(key)\n") && text.contains("serial: 7\n"))

        let given: Result = try await bench.run(command + ["--policy=p.plist", "--json"]).json(Result.self)
        #expect(
            given.reportURLs == ["https://r.test/pins"] && given.updateURL == "https://u.test/p" && given.serial == 7)
        let plain: Result = try await bench.run(command + ["--json"]).json(Result.self)
        #expect(plain.reportURLs.isEmpty && plain.updateURL == nil && plain.serial == 0)
    }
}
