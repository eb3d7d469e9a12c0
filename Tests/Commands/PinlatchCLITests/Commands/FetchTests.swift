import Foundation
import PinlatchTestSupport
import PinlatchTesting
import Testing

struct FetchTests {
    private struct Result: Decodable {
        let verdict: String
        let code: String?
        let body: String?
    }

    let bench: Bench

    init() throws { bench = try Bench() }

    @Test func aWrongPinIsRefusedAndNothingIsSent() async throws {
        let server = try TestServer(identity: bench.identity)
        let refused: Program.Outcome = try await bench.fetch(server, ["--policy", "wrong.plist"])
        #expect(refused.status == 1 && refused.output.isEmpty)
        #expect(refused.errors.hasPrefix("pinlatch: refused (pin-mismatch): "))
        try await server.waitUntilIdle()
        #expect(server.receivedByteCount == 0)
        let accepted: Program.Outcome = try await bench.fetch(server, ["--policy=right.plist"])
        #expect(accepted.status == 0 && accepted.output == "ok" && accepted.errors.isEmpty)
        let later: Program.Outcome = try await bench.fetch(server, ["--at", "2999-01-01"])
        #expect(later.status == 1 && later.errors.contains("refused (expired)"))
    }

    @Test func reportOnlyWarnsAndGoesOn() async throws {
        try bench.writePolicy("p.plist", entry: Bench.pins(TestKey().hash) + "<key>ReportOnly</key><true/>")
        let outcome: Program.Outcome = try await bench.fetch(
            TestServer(identity: bench.identity), ["--policy", "p.plist"])
        #expect(outcome.status == 0 && outcome.output == "ok")
        #expect(outcome.errors.contains("report-only-failure") && outcome.errors.contains("p.plist:1: warning"))
    }

    @Test func bodiesAndHeadersAreSentAsCurlSendsThem() async throws {
        let server = try TestServer(identity: bench.identity)
        let bytes = Data([0, 0xFF, 13, 10])
        try bench.folder.write("body", bytes)
        _ = try await bench.fetch(server, ["-d", "a=1", "--data", "@body"], path: "/a%20b|é?q[]=5%")
        _ = try await bench.fetch(server, ["-XPUT", "-d@-", "-H", "content-type: a/b", "-H", "X-Empty;"], input: bytes)
        let route: String = (bench.route(to: server) + [bench.url(server)]).joined(separator: " ")
        _ = try await bench.shell(#"pinlatch fetch --roots roots.pem -H Content-Type: -d "$(printf '\377')" "# + route)
        let requests: [ReceivedRequest] = server.requests
        #expect(requests.map(\.method) == ["POST", "PUT", "POST"])
        #expect(requests.map(\.body) == [Data("a=1&".utf8) + bytes, bytes, Data([0xFF])])
        #expect(requests.map { $0.header("Content-Type") } == ["application/x-www-form-urlencoded", "a/b", nil])
        #expect(requests.map { $0.header("X-Empty") } == [nil, "", nil])
        #expect(requests.first?.target == "/a%20b%7C%C3%A9?q%5B%5D=5%25")
    }

    @Test(arguments: [
        ("/a\r\nX: secret", []), ("/a secret", []), ("/\u{1B}secret", []), ("/", ["-H", "X: secret\r\nY: 1"]),
        ("/", ["-H", "Bearer secret"]), ("/", ["-H", "Host: secret"]), ("/", ["--max-time", "nan"]),
        ("/", ["-o", "none/file"]), ("/", ["-o", "."]), ("/", ["-d", "@none"]), ("/", ["secret"]),
    ])
    func badInputMakesNoConnectionAndShowsNoSecret(path: String, flags: [String]) async throws {
        let server = try TestServer(identity: bench.identity)
        let outcome: Program.Outcome = try await bench.fetch(server, flags, path: path)
        #expect(outcome.status == 2 && outcome.errors.hasPrefix("pinlatch: ") && !outcome.errors.contains("secret"))
        #expect(server.connectionCount == 0)
    }

    @Test func aFailureLeavesTheOutputFileAlone() async throws {
        let server = try TestServer(identity: bench.identity) { _ in TestResponse(status: 404, text: "gone")
        }
        try bench.folder.write("out/kept", "old")
        #expect(try await bench.fetch(server, ["-o", "out/kept", "--fail"]).status == 3)
        #expect(try await bench.fetch(server, ["-o", "out/new", "--policy", "wrong.plist"]).status == 1)
        #expect(try bench.contents(of: "out/kept") == Data("old".utf8))
        #expect(try FileManager.default.contentsOfDirectory(atPath: bench.folder.url.path + "/out") == ["kept"])
        #expect(try await bench.fetch(server, ["-o", "-"]).output == "gone")
    }

    @Test(arguments: [
        (500, [], false), (404, [], false), (300, [], false), (304, [], false), (204, [], false), (206, [], false),
        (200, ["-H", "X-A: 1"], true),
    ])
    func onlyTheFileItselfReplacesTheOutputFile(status: Int, flags: [String], isReplaced: Bool) async throws {
        let server = try TestServer(identity: bench.identity) { _ in
            TestResponse(status: status, text: status == 204 || status == 304 ? "" : "new")
        }
        try bench.folder.write("kept", "old")
        let outcome = try await bench.fetch(server, ["-o", "kept"] + flags)
        #expect(try bench.contents(of: "kept") == Data((isReplaced ? "new" : "old").utf8))
        #expect(outcome.status == (isReplaced ? 0 : 3))
        #expect(outcome.errors.contains("answered \(status), so kept was left") != isReplaced)
    }

    @Test func aSlowServerPassesTheTimeLimit() async throws {
        let gate = try ReplyGate()
        let server = try TestServer(identity: bench.identity) { _ in .ok.held(by: gate) }
        let outcome: Program.Outcome = try await bench.fetch(server, ["--max-time", "0.2"])
        #expect(outcome.status == 3 && outcome.errors.contains("timed-out"))
    }

    @Test func eachURLHasAResultAndARefusalDecidesTheStatus() async throws {
        let server = try TestServer(identity: bench.identity) {
            $0.path == "/" ? .ok : .redirect(to: "/loop")
        }
        let others: [String] = [bench.url(server, "/loop"), "http://\(Bench.host):\(server.port)/", bench.url(server)]
        let outcome: Program.Outcome = try await bench.fetch(server, others + ["--json"])
        let results: [Result] = try outcome.json([Result].self)
        #expect(outcome.status == 1 && results.map(\.verdict) == ["accepted", "failed", "refused", "accepted"])
        #expect(results.map(\.code) == [nil, "too-many-redirects", "cleartext", nil] && results.last?.body == "ok")
        #expect(server.connectionCount == 1)
    }

    @Test func headersAndJSONAreEscapedButAPipedBodyIsNot() async throws {
        let server = try TestServer(identity: bench.identity) { _ in
            TestResponse(headers: ["X": "a\u{1B}[2J"], text: "\u{9B}2J")
        }
        let output: String = try await bench.fetch(server, ["-i"]).output
        #expect(
            output.hasPrefix("HTTP/1.1 200\r\n") && output.contains(#"X: a\u{1b}[2J"#) && output.hasSuffix("\u{9B}2J"))
        let outcome: Program.Outcome = try await bench.fetch(server, ["--json"])
        #expect(try outcome.json(Result.self).body == "\u{9B}2J" && outcome.output.allSatisfy(\.isASCII))
    }

    @Test(.enabled(if: Program.named("script").isUsable))
    func aTerminalGetsColourAndAnEscapedBody() async throws {
        let server = try TestServer(identity: bench.identity) { _ in TestResponse(text: "\u{1B}[2J") }
        let fetch: String = "pinlatch fetch " + (bench.route(to: server) + [bench.url(server)]).joined(separator: " ")
        func onTerminal(_ command: String) async throws -> String {
            try await bench.shell("TERM=xterm SHELL=/bin/sh script -qc '\(command)' /dev/null").output
        }
        let body: String = try await onTerminal(fetch + " --roots roots.pem")
        #expect(body == #"\u{1b}[2J"#)
        #expect(try await onTerminal("NO_COLOR= " + fetch).hasPrefix("\u{1B}[31mpinlatch:"))
        #expect(try await onTerminal("NO_COLOR=1 " + fetch).hasPrefix("pinlatch: refused"))
    }

    @Test func aReaderThatLeavesIsNoFailure() async throws {
        let server = try TestServer(identity: bench.identity) { _ in
            TestResponse(body: Data(count: 1 << 20))
        }
        let route: String = (bench.route(to: server) + [bench.url(server)]).joined(separator: " ")
        let outcome: Program.Outcome = try await bench.shell(
            "(pinlatch fetch --roots roots.pem \(route); echo $? >&2) | true")
        #expect(outcome.errors == "0\n" && server.requests.count == 1)
    }
}
