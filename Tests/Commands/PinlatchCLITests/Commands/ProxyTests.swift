import Foundation
import PinlatchTestSupport
import PinlatchTesting
import Testing

struct ProxyTests {
    @Test(arguments: [SIGINT, SIGTERM])
    func itShowsAnUnpinnedClientsSecretsLiveAndStopsOnASignal(signal: Int32) async throws {
        let bench = try Bench()
        let server = try TestServer(identity: bench.identity) { _ in TestResponse(text: "\u{1B}[2J") }
        let proxy = try ChildProcess(
            .at(Bench.binary),
            ["proxy", "--listen", "127.0.0.1:0", "--ca-out", "ca.pem", "--upstream-roots", "roots.pem"]
                + bench.route(to: server), in: bench.folder.url)
        let address: Substring = try await proxy.wait(for: "its address") {
            proxy.output.firstMatch(of: /listening on (\S+)\n/)?.1
        }
        let fetch: [String] = ["fetch", bench.url(server), "--roots", "ca.pem", "--proxy", String(address)]
        let pinned: Program.Outcome = try await bench.run(fetch + ["-H", "Token: kept", "--policy", "right.plist"])
        #expect(pinned.status == 1 && pinned.errors.contains("pin-mismatch"))
        #expect(try await bench.run(fetch + ["-H", "Token: lost"]).status == 0)
        for line in ["[0] refused \(Bench.host)", "[1] > Token: lost\n", #"[1] < \u{1b}[2J"#] {
            try await proxy.wait(for: line) { proxy.output.range(of: line) }
        }
        proxy.signal(signal)
        let outcome: Program.Outcome = try await proxy.waitForExit()
        #expect(outcome.status == 0 && !outcome.output.contains("kept"))
    }

    @Test func aProxyThatCannotListenKeepsTheOldCAFile() async throws {
        let bench = try Bench()
        let taken = try TestServer(identity: nil)
        try bench.folder.write("ca.pem", "old")
        for (address, reason) in [("0.0.0.0:0", "loopback"), ("127.0.0.1:\(taken.port)", "in use")] {
            let outcome: Program.Outcome = try await bench.run(["proxy", "--listen", address, "--ca-out", "ca.pem"])
            #expect(outcome.status == 2 && outcome.errors.contains(reason))
        }
        #expect(try bench.contents(of: "ca.pem") == Data("old".utf8))
        taken.stop()
    }
}
