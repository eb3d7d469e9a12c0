import Foundation
import PinlatchTestSupport
import PinlatchTesting
import Testing

@Suite(.enabled(if: hasOutsideClients))
struct ServerHTTPTests {
    @Test(arguments: [true, false], ["X-Framing: length", "Transfer-Encoding: chunked"])
    func largeBodiesCrossAKeptConnection(usesTLS: Bool, framing: String) async throws {
        let identity: TestIdentity = try .selfSigned(for: "a.test")
        let server = try TestServer(identity: usesTLS ? identity : nil) { TestResponse(body: $0.body) }
        let body = Data(String(repeating: "0123456789\r\n.", count: 100_000).utf8)
        let url: URL = try server.url(host: "a.test", path: "/echo?q=1")
        let outcome: Program.Outcome = try await curl(
            url, trusting: [identity.certificate], ["-H", framing, "--data-binary", "@-", url.absoluteString],
            input: body)
        #expect(outcome.outputData == body + body)
        #expect(
            server.requests.map { "\($0.method) \($0.target) \($0.path) \($0.connection)" }
                == Array(repeating: "POST /echo?q=1 /echo 0", count: 2))
        #expect(server.requests.first?.header("HOST") == "a.test:\(server.port)")
    }

    @Test(arguments: [
        ("GET /\r\n\r\n", "request line"), ("GET / HTTP/1.1\nA: b\r\n\r\n", "bare CR"),
        ("GET / HTTP/1.1\r\nA b\r\n\r\n", "NAME: VALUE"), ("PUT / HTTP/1.1\r\nContent-Length: -1\r\n\r\n", "length"),
        ("PUT / HTTP/1.1\r\nContent-Length: 99999999999999999999\r\n\r\n", "length"),
        ("PUT / HTTP/1.1\r\nContent-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n", "either"),
        ("PUT / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n1\r\nabc\r\n", "chunk is longer"),
    ])
    func aMalformedRequestGets400(request: String, reason: String) async throws {
        let server = try TestServer(identity: .selfSigned(for: "a.test"))
        let output: String = try await openSSLClient(port: server.port, ["-quiet"], request: request).output
        #expect(output.hasPrefix("HTTP/1.1 400"))
        #expect(output.contains(reason))
        #expect(server.requests.isEmpty)
    }

    @Test func repliesAreFramedAsHTTPSays() async throws {
        let server = try TestServer(identity: .selfSigned(for: "a.test")) { request in
            switch request.path {
            case "/moved": .redirect(to: "/", status: 307)
            case "/empty": TestResponse(status: 204, text: "dropped")
            case "/raw": .raw(Data("bytes".utf8))
            default: .ok
            }
        }
        let requests: String = ["HEAD /", "GET /moved", "GET /empty", "GET /raw"].map { $0 + " HTTP/1.1\r\n\r\n" }
            .joined()
        #expect(
            try await openSSLClient(port: server.port, ["-quiet"], request: requests).output
                == "HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nHTTP/1.1 307 \r\nLocation: /\r\nContent-Length: 0\r\n\r\n"
                + "HTTP/1.1 204 \r\n\r\nbytes")
    }

    @Test func aHeldReplyWaitsForItsGate() async throws {
        let gate = try ReplyGate()
        let server = try TestServer(identity: nil) { _ in .ok.held(by: gate) }
        let url: URL = try server.url()
        let leaver = Task<Program.Outcome, any Error> { try await curl(url) }
        try await server.waitForRequests(1)
        await #expect(throws: TestKitError.self) { try await server.waitUntilIdle(timeLimit: .milliseconds(100)) }
        leaver.cancel()
        try await server.waitUntilIdle()

        async let patient: Program.Outcome = curl(url)
        try await server.waitForRequests(2)
        gate.open()
        #expect(try await patient.output == "ok")
    }

    @Test func closingConnectionsCutsAHalfSentReplyAndKeepsListening() async throws {
        let gate = try ReplyGate()
        let server = try TestServer(identity: .selfSigned(for: "a.test")) {
            $0.connection == 0 ? .ok.held(by: gate, afterBytes: 8) : .ok
        }
        let client = try ChildProcess(
            .openssl, ["s_client", "-quiet", "-connect", "127.0.0.1:\(server.port)"],
            input: Data("GET / HTTP/1.1\r\n\r\n".utf8))
        try await client.wait(for: "the first bytes") { client.output.first }
        server.closeConnections()
        let outcome: Program.Outcome = try await client.waitForExit()
        #expect(outcome.output == "HTTP/1.1")
        #expect(outcome.status == 0, "close_notify was sent")
        #expect(try await openSSLClient(port: server.port).output.contains("200 OK"))
    }

    @Test func droppingTheServerEndsItsConnections() async throws {
        let gate = try ReplyGate()
        var server: TestServer? = try .init(identity: nil) { _ in .ok.held(by: gate) }
        let url: URL = try #require(try server?.url())
        async let outcome: Program.Outcome = curl(url)
        try await server?.waitForRequests(1)
        server = nil
        #expect(try await outcome.errors.contains("Empty reply"))
    }

    /// The address is this test's alone, so no other server can take the port meanwhile.
    @Test func stoppingFreesThePort() throws {
        let first = try TestServer(identity: nil, address: "127.0.0.77")
        let error: TestKitError? = #expect(throws: TestKitError.self) {
            try TestServer(identity: nil, address: "127.0.0.77", port: first.port)
        }
        #expect(error?.description.contains("in use") == true)
        first.stop()
        let second = try TestServer(identity: nil, address: "127.0.0.77", port: first.port)
        #expect(try second.url() == first.url())
    }
}
