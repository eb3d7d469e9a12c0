import Foundation
import PinlatchTestSupport
import PinlatchTesting
import Testing

@Suite struct ConnectTests {
    let bench: Bench

    init() throws { bench = try Bench() }

    private func flags(_ server: TestServer, policy: String = "right.plist") -> [String] {
        ["--policy", policy, "--roots", "roots.pem"] + bench.route(to: server)
    }

    private func endpoint(_ server: TestServer) -> String { "\(Bench.host):\(server.port)" }

    @Test func aStreamIsJoinedAndARogueGetsNothing() async throws {
        let server = try TestServer.stream(identity: bench.identity, alpn: ["x"])
        let input = TestResponse.generatedBytes(in: 0..<3_000_000)
        let refused = try await bench.run(
            ["connect", endpoint(server)] + flags(server, policy: "wrong.plist"), input: input)
        try await server.waitUntilIdle()
        #expect(
            refused.status == 1 && refused.errors.contains("refused (pin-mismatch)") && server.receivedByteCount == 0)
        for ending in [["--half-close", "--wait", "600"], ["--wait", "2"]] {
            let outcome = try await bench.run(
                ["connect", endpoint(server), "--alpn", "x"] + ending + flags(server), input: input)
            #expect(outcome.status == 0 && outcome.outputData == input, "\(outcome.errors)")
        }
        #expect(try await bench.run(["probe", endpoint(server)] + flags(server)).status == 0)
        #expect(try await bench.run(["probe", endpoint(server)] + flags(server, policy: "wrong.plist")).status == 1)
    }

    @Test func aCutExitsWithThree() async throws {
        let server = try TestServer.stream(identity: bench.identity) { stream in
            try stream.write("part")
            stream.cut()
        }
        let outcome = try await bench.run(["connect", endpoint(server)] + flags(server))
        #expect(outcome.status == 3 && outcome.output == "part" && outcome.errors.contains("close_notify"))
    }

    @Test func eachLineIsAMessage() async throws {
        let server = try TestServer(identity: bench.identity) { request in
            guard request.header("Authorization") == "x" else { return TestResponse(status: 401) }
            return .webSocket { peer in
                for _ in 1...3 { try peer.send(#require(try peer.receive())) }
                try peer.send("two\nlines")
                try peer.send(.binary(Data([0, 255])))
            }
        }
        let words = ["connect", "wss://" + endpoint(server), "--wait", "600"] + flags(server)
        let outcome = try await bench.run(words + ["-H", "Authorization: x"], input: Data("a\r\n\nlast".utf8))
        #expect(
            outcome.status == 0 && outcome.output == "a\n\nlast\ntwo\\u{a}lines\nbase64:AP8=\n", "\(outcome.errors)")
        let denied = try await bench.run(words)
        #expect(denied.status == 3 && denied.errors.contains("401"))
    }

    @Test(arguments: [["example.com"], ["https://example.com"], ["a:1", "-H", "A: b"], ["wss://a", "--alpn", "x"]])
    func misuseIsNamed(words: [String]) async throws {
        let outcome = try await bench.run(["connect"] + words)
        #expect(outcome.status == 2 && outcome.errors.contains(#/HOST:PORT|wss:/#))
    }

    @Test(arguments: ["right.plist", "wrong.plist"])
    func aTunnelIsPrivateAndCleansUp(policy: String) async throws {
        let server = try TestServer.stream(identity: bench.identity)
        let words = ["tunnel", "t.sock", endpoint(server)] + flags(server, policy: policy)
        let path = bench.folder.url.appending(path: "t.sock").path
        func start() async throws -> ChildProcess {
            let tunnel = try ChildProcess(.at(Bench.binary), words, in: bench.folder.url)
            try await tunnel.wait(for: "it to listen") { tunnel.output.contains("listening") ? true : nil }
            return tunnel
        }
        let killed = try await start()
        killed.signal(SIGKILL)
        _ = try await killed.waitForExit()
        let tunnel = try await start()
        #expect(try FileManager.default.attributesOfItem(atPath: path)[.posixPermissions] as? Int == 0o600)

        let driver = """
            import socket
            s = socket.socket(socket.AF_UNIX); s.connect("t.sock"); s.sendall(b"s3cret"); s.shutdown(socket.SHUT_WR)
            print(s.makefile().read(), end="")
            """
        let output = try await Program.named("python3").run(["-c", driver], in: bench.folder.url).output
        #expect(try await bench.run(words).errors.contains("in use"))
        let isPinned = policy == "right.plist"
        if !isPinned {
            try await tunnel.wait(for: "the refusal") { tunnel.errors.contains("pin-mismatch") ? true : nil }
        }
        tunnel.signal(SIGTERM)
        #expect(try await tunnel.waitForExit().status == (isPinned ? 0 : 1), "\(tunnel.errors)")
        #expect(output == (isPinned ? "s3cret" : "") && server.receivedByteCount == output.count)
        #expect(!FileManager.default.fileExists(atPath: path))

        try bench.folder.write("t.sock", "a file")
        #expect(try await bench.run(words).status == 2 && bench.contents(of: "t.sock") == Data("a file".utf8))
    }
}
