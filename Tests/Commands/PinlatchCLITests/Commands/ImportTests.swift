import PinlatchTestSupport
import PinlatchTesting
import Testing

struct ImportTests {
    private static func config(pin: String) -> String {
        """
        <network-security-config>
          <debug-overrides/>
          <domain-config><domain>\(Bench.host)</domain>
            <pin-set><pin digest="SHA-256">\(pin)</pin></pin-set>
            <trust-anchors><certificates src="@raw/roots"/></trust-anchors>
          </domain-config>
        </network-security-config>
        """
    }

    @Test(arguments: [true, false])
    func theOutputIsAPolicyThatStandsAlone(isRightPin: Bool) async throws {
        let bench = try Bench()
        let key: TestKey = isRightPin ? bench.identity.key : try TestKey()
        try bench.folder.write("app/config.xml", Self.config(pin: key.hash.base64))
        let imported: Program.Outcome = try await bench.run(["import", "app/config.xml", "--raw", "."])
        #expect(imported.status == 0 && imported.errors.contains("config.xml:2: warning: debug-overrides: left out"))
        #expect(imported.errors.contains("no backup pin"))
        try bench.folder.write("out/Policy.plist", imported.outputData)
        let verdict: Program.Outcome = try await bench.run([
            "verify", "--host", Bench.host, "--chain", "chain.pem", "--policy", "out/Policy.plist",
        ])
        #expect(verdict.status == (isRightPin ? 0 : 1))
        #expect((verdict.output + verdict.errors).contains("pin-mismatch") != isRightPin)
    }

    @Test func mistakesPrintNoPolicy() async throws {
        let bench = try Bench()
        try bench.folder.write("app/config.xml", Self.config(pin: "TODO"))
        let outcome: Program.Outcome = try await bench.run(["import", "app/config.xml"])
        #expect(outcome.status == 2 && outcome.output.isEmpty)
        #expect(outcome.errors.contains("config.xml:4: error: pin:"))
        #expect(outcome.errors.contains("config.xml:5: error: certificates: @raw/roots"))
    }
}
