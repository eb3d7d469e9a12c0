import Foundation
import PinlatchCommandLine
import PinlatchTestSupport
import PinlatchTesting
import Testing

struct FetchStreamingTests {
    private struct Result: Decodable {
        struct TLS: Decodable {
            let version: String
            let cipherSuite: String
            let chain: [[String: String]]
        }

        let tls: TLS
        let timings: [String: Double?]
        let body: String?
    }

    let bench: Bench
    let gate: ReplyGate

    init() throws {
        bench = try Bench()
        gate = try ReplyGate()
        try bench.folder.write("out/kept", "old")
    }

    private var outputNames: [String] {
        get throws { try FileManager.default.contentsOfDirectory(atPath: bench.folder.url.path + "/out") }
    }

    private func words(_ server: TestServer) -> [String] {
        ["fetch", bench.url(server), "--roots", "roots.pem"] + bench.route(to: server)
    }

    private func command(_ server: TestServer) -> String { "pinlatch " + words(server).joined(separator: " ") }

    private func serve(_ reply: TestResponse) throws -> TestServer {
        try TestServer(identity: bench.identity) { _ in reply }
    }

    private func serveHalf() throws -> TestServer {
        try serve(TestResponse(body: Data(count: 2 << 20)).held(by: gate, afterBytes: 1 << 20))
    }

    @Test func standardOutputGetsTheBodyAsItComes() async throws {
        let server: TestServer = try serveHalf()
        let fetch = try ChildProcess(.at(Bench.binary), words(server), in: bench.folder.url)
        try await fetch.wait(for: "output") { fetch.output.isEmpty ? nil : true }
        gate.open()
        let outcome: Program.Outcome = try await fetch.waitForExit()
        #expect(outcome.status == 0 && outcome.outputData.count == 2 << 20 && server.requests.count == 1)
    }

    @Test func aReaderThatLeavesEndsAnUnfinishedTransfer() async throws {
        let server: TestServer = try serveHalf()
        #expect(try await bench.shell("(\(command(server)); echo $? >&2) | true").errors == "0\n")
        #expect(server.requests.count == 1)
    }

    @Test(arguments: [SIGINT, SIGTERM, SIGHUP])
    func aSignalLeavesNoDraft(number: Int32) async throws {
        let server: TestServer = try serveHalf()
        let fetch = try ChildProcess(
            .at(Bench.binary), words(server) + ["-o", "out/kept"], in: bench.folder.url)
        try await fetch.wait(for: "a draft") { try outputNames.count == 2 ? true : nil }
        fetch.signal(number)
        #expect(try await fetch.waitForExit().status == 128 + Int(number) && server.requests.count == 1)
        #expect(try outputNames == ["kept"] && bench.contents(of: "out/kept") == Data("old".utf8))
    }

    @Test func aWriteThatFailsLeavesNoDraft() async throws {
        let server: TestServer = try serveHalf()
        let outcome: Program.Outcome = try await bench.shell("ulimit -f 64; \(command(server)) -o out/kept")
        #expect(outcome.status == 2 && outcome.errors.contains("can't write out/kept") && server.requests.count == 1)
        #expect(try outputNames == ["kept"] && bench.contents(of: "out/kept") == Data("old".utf8))
    }

    @Test(.enabled(if: Program.named("script").isUsable))
    func onlyATerminalGetsAProgressBarAndItIsErased() async throws {
        let server: TestServer = try serve(TestResponse(body: Data(count: 2 << 20)))
        let fetch: String = command(server) + " -o out/new"
        let shown: String = try await bench.shell("TERM=xterm SHELL=/bin/sh script -qc '\(fetch)' /dev/null").output
        #expect(shown.contains(" of 2.0 MiB") && shown.hasSuffix("\r\u{1B}[K") && !shown.contains("\n"))
        #expect(try await bench.shell(fetch).errors.isEmpty && bench.contents(of: "out/new").count == 2 << 20)
        #expect(server.requests.count == 2)
    }

    @Test(
        arguments: [
            (512, nil, "512 B"), (1536, 0, "1.5 KiB"), (.max, 1, "8589934591.9 GiB"),
            (1 << 20, 4 << 20, "[######------------------] 25%  1.0 MiB of 4.0 MiB"),
        ] as [(Int64, Int64?, String)])
    func progressReads(count: Int64, total: Int64?, text: String) {
        #expect(ProgressBar.text(count, of: total) == text)
    }

    @Test func terminalTextDoesNotDependOnWhereItIsCut() {
        let bytes = Data("é\r\n😀\u{9B}€\r".utf8)
        for cut in 0...bytes.count {
            var text = TerminalText()
            let shown: Data = text.escape(bytes.prefix(cut)) + text.escape(bytes.dropFirst(cut)) + text.rest
            #expect(String(decoding: shown, as: UTF8.self) == "é\n😀\\u{9b}€\\u{d}")
        }
    }

    @Test(.enabled(if: Program.named("gzip").isUsable))
    func onlyACollectedBodyIsDecodedAndItHasALimit() async throws {
        let small: Data = try await bench.shell("printf hello | gzip").outputData
        let large: Data = try await bench.shell("head -c \(65 << 20) /dev/zero | gzip -1").outputData
        let server = try TestServer(identity: bench.identity) {
            TestResponse(headers: ["Content-Encoding": "gzip"], body: $0.path == "/" ? small : large)
        }
        let plain: Program.Outcome = try await bench.fetch(server)
        #expect(plain.status == 0 && plain.outputData == small && plain.errors.contains("--compressed decodes it"))
        #expect(try await bench.fetch(server, ["--compressed"]).output == "hello")
        #expect(try await bench.fetch(server, ["--json"]).json(Result.self).body == "hello")
        #expect(server.requests.map { $0.header("Accept-Encoding") != "identity" } == [false, true, true])
        let bomb: Program.Outcome = try await bench.fetch(server, ["--compressed"], path: "/large")
        #expect(bomb.status == 3 && bomb.output.isEmpty && bomb.errors.contains("body-too-large"))
    }

    @Test func aLargeFileIsJoinedToTheOtherParts() async throws {
        let server: TestServer = try serve(.ok)
        let file = Data((0..<300_000).lazy.map { UInt8($0 % 251) })
        try bench.folder.write("body", file)
        #expect(try await bench.fetch(server, ["-d", "a", "-d", "@body", "-d", "z"]).status == 0)
        #expect(server.requests.map(\.body) == [Data("a&".utf8) + file + Data("&z".utf8)])
    }

    @Test(arguments: [[], ["-o", "out/new"]])
    func jsonTellsOfTheConnection(flags: [String]) async throws {
        let server: TestServer = try serve(.ok)
        let result: Result = try await bench.fetch(server, ["--json"] + flags).json(Result.self)
        #expect(result.tls.version == "1.3" && result.tls.cipherSuite.hasPrefix("TLS_") && server.requests.count == 1)
        #expect(
            result.tls.chain.map { $0["pin"] }
                == [bench.identity.key.hash, bench.authority.certificate.keyHash].map { "\($0)" })
        #expect(try #require(result.timings["responseHead"] ?? nil) > 0)
    }
}
