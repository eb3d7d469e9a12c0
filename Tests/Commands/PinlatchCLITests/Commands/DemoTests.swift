import PinlatchTestSupport
import PinlatchTesting
import Testing

struct DemoTests {
    @Test func theStoryHoldsAndIgnoresProxyVariables() async throws {
        let proxy = try TestServer(identity: nil)
        let address: String = try proxy.url().absoluteString
        let outcome: Program.Outcome = try await Bench().run(
            ["demo"], environment: ["https_proxy": address, "http_proxy": address, "no_proxy": "*"])
        #expect(outcome.status == 0 && outcome.errors.isEmpty && proxy.connectionCount == 0)
        for part in [
            "| Authorization: Bearer demo-", "refused (pin-mismatch)", "the proxy captured 0 bytes",
            "refused (tls-version)", "refused (cleartext)", "over TLS 1.0", "over http",
        ] {
            #expect(outcome.output.contains(part))
        }
    }
}
