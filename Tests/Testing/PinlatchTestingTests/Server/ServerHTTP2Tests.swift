import Foundation
import PinlatchTestSupport
import PinlatchTesting
import Testing

@Suite(.enabled(if: hasOutsideClients)) struct ServerHTTP2Tests {
    let authority: TestAuthority

    init() throws { authority = try TestAuthority() }

    func server(uploads: UploadHandling = .keep, handler: @escaping TestServer.Handler = { _ in .ok }) throws
        -> TestServer
    {
        try TestServer(identity: authority.issue(for: "a.test"), allowsHTTP2: true, uploads: uploads, handler: handler)
    }

    func fetch(_ server: TestServer, _ options: [String] = [], input: Data = Data()) async throws -> Program.Outcome {
        try await curl(server.url(host: "a.test"), trusting: [authority.certificate], options, input: input)
    }

    @Test(arguments: [("--http2", "HTTP/2"), ("--http1.1", "HTTP/1.1")])
    func theClientChoosesTheVersion(option: String, version: String) async throws {
        let long = String(repeating: "x", count: 40_000)
        let server = try server { TestResponse(status: 201, headers: ["X-Long": long], text: $0.text.uppercased()) }
        let outcome = try await fetch(server, [option, "-i", "-d", "hello"])
        #expect(outcome.output.hasPrefix("\(version) 201") && outcome.output.hasSuffix("HELLO"), "\(outcome.errors)")
        #expect(outcome.output.contains(": \(long)\r\n"))
        #expect(
            server.requests.map { [$0.version, $0.method, $0.header("Host")] } == [
                [version, "POST", "a.test:\(server.port)"]
            ])
    }

    /// The run of zeros makes the Huffman form the shorter, so that curl picks it.
    @Test func everyByteOfAHeaderIsDecoded() async throws {
        let printable = String(decoding: 0x20...0x7E, as: UTF8.self)
        let beyond = String(
            String.UnicodeScalarView(((0x80...0xFF) + [0x20AC, 0x1F512]).compactMap { Unicode.Scalar($0) }))
        let value = "0\t" + printable + beyond + String(repeating: "0", count: 3000)
        let server = try server()
        #expect(try await fetch(server, ["-H", "@-"], input: Data("X-All: \(value)".utf8)).output == "ok")
        #expect(server.requests.map { $0.header("X-All") } == [value])
        #expect(server.receivedByteCount < value.utf8.count)
    }

    @Test func laterRequestsAreReadThroughTheDynamicTable() async throws {
        let server = try server()
        let urls = try (1...120).map { try server.url(host: "a.test", path: "/\($0)").absoluteString }
        let outcome = try await fetch(server, ["-H", "X-Same: again", "-e", "https://a.test/", "-H", "Via: v"] + urls)
        #expect(outcome.status == 0 && server.connectionCount == 1)
        #expect(server.requests.map(\.path) == (1...120).map { "/\($0)" } + ["/"])
        #expect(
            server.requests.allSatisfy {
                [$0.header("X-Same"), $0.header("Referer"), $0.header("Via")] == ["again", "https://a.test/", "v"]
            })
    }

    @Test(arguments: ["--http2", "--http1.1"], [true, false])
    func largeBodiesPassBothWays(option: String, declaresLength: Bool) async throws {
        let size = 40_000_003
        let server = try server(uploads: .discard) { _ in .generated(byteCount: size, declaresLength: declaresLength) }
        let upload = declaresLength ? ["--data-binary", "@-"] : ["-T", "-"]
        let outcome = try await fetch(server, [option] + upload, input: Data(count: 5_000_001))
        #expect(outcome.outputData == TestResponse.generatedBytes(in: 0..<size), "\(outcome.errors)")
        #expect(server.requests.map { [$0.bodyByteCount, $0.body.count] } == [[5_000_001, 0]])
        try await server.waitUntilIdle()
        #expect(server.sentBodyByteCount == size)
    }

    @Test func generatedBytesFollowTheirOffset() {
        #expect(TestResponse.generatedBytes(in: 250..<200_000) == Data((250..<200_000).map { UInt8($0 % 251) }))
    }

    @Test(arguments: [
        ("--http2", Interruption.resetStream(.internalError), "INTERNAL_ERROR"),
        ("--http1.1", .reset, "reset by peer"), ("--http1.1", .close, "900 bytes"),
    ])
    func aCutReachesTheClient(option: String, interruption: Interruption, words: String) async throws {
        let server = try server { _ in .generated(byteCount: 1000).cut(afterBodyBytes: 100, by: interruption) }
        let outcome = try await fetch(server, [option, "-v"])
        #expect(outcome.status != 0 && outcome.errors.contains(words), "\(outcome.errors.suffix(400))")
    }
}
