import Foundation
import Pinlatch
import PinlatchTesting
import Testing

struct ExpectationTests {
    private struct User: Decodable, Equatable {
        enum Role: String, Decodable { case admin }
        let role: Role
    }

    private static let png: [UInt8] = [0x89, 0x50, 0x4E, 0x47, 0x0D, 0x0A, 0x1A, 0x0A, 0]
    private static let jpeg: [UInt8] = [0xFF, 0xD8, 0xFF, 0xE0]

    @Test func oneCallChecksAndDecodes() async throws {
        let stage = try Stage()
        let server: TestServer = try stage.server { _ in
            TestResponse(status: 201, headers: ["Content-Type": "application/json"], text: #"{"role":"admin"}"#)
        }
        let client: PinnedClient = try stage.client()
        let response: ReceivedResponse<User> = try await client.get(server.url(host: api), expecting: .json(User.self))
        #expect(response.body == User(role: .admin) && response.status == 201 && response.tls != nil)
        let error: UnexpectedResponse = try await #require(throws: UnexpectedResponse.self) {
            try await client.get(server.url(host: api), headers: ["Accept": "a/b"], expecting: .data(status: 200..<201))
        }
        #expect(error.description == "unexpected response (status): \(api): the status is 201; expected 200")
        #expect(server.requests.map { $0.header("Accept") } == ["application/json", "a/b"])
    }

    @Test func theServersTextIsBoundedAndKeptOutOfTheMessage() throws {
        let page: String = "STRANGER\u{1B}[2J" + String(repeating: "x", count: 100_000)
        let status: UnexpectedResponse = try failure(.status, reply(page.utf8, status: 500), .json(User.self))
        #expect(status.status == 500 && status.serverBody == Data(page.utf8.prefix(16_384)))
        #expect(status.serverText.hasPrefix(#"STRANGER\u{1b}[2J"#))

        let type: UnexpectedResponse = try failure(.mediaType, reply([], "text/" + page), .json(User.self))
        let json: PinnedResponse = try reply(#"{"role":"STRANGER"}"#.utf8, "application/json")
        let decoding: UnexpectedResponse = try failure(.decoding, json, .json(User.self))
        let charset: UnexpectedResponse = try failure(.decoding, reply([], "text/plain; charset=STRANGER"), .text())
        for error in [type, decoding, charset] {
            let detail: String = try #require(error.serverDetail)
            #expect(detail.contains("STRANGER") && detail.count < 1100)
        }
        for error in [status, type, decoding, charset] {
            let shown: String = "\(error) \(String(reflecting: error)) \(error.localizedDescription) \(error.reason)"
            #expect(!shown.uppercased().contains("STRANGER"))
        }
    }

    @Test(arguments: [
        (["Application/JSON ; charset=\"UTF-8\""], true), (["application/problem+json"], true),
        (["application/json", "application/json"], true), (["application/json", "text/html"], false),
        (["application/json, text/html"], false), (["application/jsonp"], false), (["text/x+json"], false),
        (["text/html; a=application/json"], false), (["*/*"], false), ([""], false), ([], false),
    ])
    func mediaTypesMatchWhole(stated: [String], passes: Bool) throws {
        let response = PinnedResponse(
            url: try url("https://\(api)/"), status: 200, headers: HeaderFields(stated.map { ("Content-Type", $0) }),
            body: Data("[1]".utf8))
        if passes {
            #expect(try response.decoded(as: .json([Int].self)).body == [1])
        } else {
            try failure(.mediaType, response, .json([Int].self))
        }
    }

    @Test(arguments: [
        [], Array("{".utf8), Array(repeating: UInt8(ascii: "["), count: 100_000), Array(#"{"a":1e999}"#.utf8),
        Array("{\"".utf8) + [0xFF] + Array("\":1}".utf8), Array(#"{"\ud800":1}"#.utf8), Array("{\"\n\":1}".utf8),
    ])
    func brokenJSONIsAnError(bytes: [UInt8]) throws {
        try failure(.decoding, reply(bytes, "application/json"), .json([String: Int].self))
        try failure(.decoding, reply(bytes, "application/json"), .json(User.self))
    }

    @Test func textFollowsItsCharsetAndReplacesNothing() throws {
        #expect(try reply([0xEF, 0xBB, 0xBF, 0xC3, 0xA9], "text/plain").decoded(as: .text()).body == "é")
        #expect(try reply([0xE9], "text/plain; Charset=\"ISO-8859-1\"").decoded(as: .text()).body == "é")
        try failure(.decoding, reply([0xE9], "text/plain"), .text())
        try failure(.decoding, reply([0xE9], #"text/plain; a="\";charset=latin1;""#), .text())
    }

    @Test func anImageStartsAsItsMediaTypeSays() throws {
        #expect(try reply(Self.png, "image/png").decoded(as: .image()).body.format == .png)
        #expect(try reply(Self.jpeg, "image/jpeg").decoded(as: .image()).body.data == Data(Self.jpeg))
        try failure(.signature, reply(Self.jpeg, "image/png"), .image())
        try failure(.signature, reply(Self.png.prefix(7), "image/png"), .image())
        try failure(.signature, reply("<html>".utf8, "image/jpeg"), .image())
        try failure(.mediaType, reply(Self.png, "image/png"), .image([.jpeg]))
        try failure(.size, reply(Self.png, "image/png"), .image(maximumSize: 8))
    }

    @Test func theSizeCountsDecompressedBytes() async throws {
        // 65,536 zeros.
        let gzip: Data = try #require(
            Data(
                base64Encoded: "H4sIAAAAAAACA+3BAQEAAACAkP6v7ggKAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA"
                    + "AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAauuOl9cAAAEA"))
        let stage = try Stage()
        let server: TestServer = try stage.server { _ in TestResponse(headers: ["Content-Encoding": "gzip"], body: gzip)
        }
        let (client, url): (PinnedClient, URL) = try (stage.client(), server.url(host: api))
        #expect(try await client.get(url, expecting: .data(maximumSize: 65_536)).body == Data(count: 65_536))
        let error: UnexpectedResponse = try await #require(throws: UnexpectedResponse.self) {
            try await client.get(url, expecting: .data(maximumSize: 65_535))
        }
        #expect(error.code == .size)
    }

    @Test func theSizeStopsATransferThatWouldNotEnd() async throws {
        let stage = try Stage()
        let gate = try ReplyGate()
        let server: TestServer = try stage.server { _ in
            TestResponse(headers: ["Transfer-Encoding": "chunked"], body: Data("10000\r\n".utf8) + Data(count: 65_536))
                .held(by: gate, afterBytes: 4096)
        }
        let error: UnexpectedResponse = try await #require(throws: UnexpectedResponse.self) {
            try await stage.client().get(server.url(host: api), expecting: .data(maximumSize: 1024))
        }
        #expect(error.code == .size && error.status == nil)
        #expect(error.reason.contains("1 KiB"), "\(error)")
        try await server.waitUntilIdle()
    }

    @Test(arguments: [
        ResponseExpectation<Data>.data(status: 200..<200), .data(mediaTypes: ["json"]), .data(maximumSize: -1),
        .data(mediaTypes: ["text/plain; charset=utf-8"]),
    ])
    func aMalformedExpectationSendsNothing(expectation: ResponseExpectation<Data>) async throws {
        let stage = try Stage()
        let server: TestServer = try stage.server()
        await #expect(throws: RequestError.self) {
            try await stage.client().get(server.url(host: api), expecting: expectation)
        }
        #expect(server.connectionCount == 0)
    }

    private func reply(_ body: some Sequence<UInt8>, _ type: String = "text/html", status: Int = 200) throws
        -> PinnedResponse
    {
        PinnedResponse(
            url: try url("https://\(api)/"), status: status, headers: ["Content-Type": type], body: Data(body))
    }

    @discardableResult
    private func failure<Value>(
        _ code: UnexpectedResponse.Code, _ response: PinnedResponse, _ expectation: ResponseExpectation<Value>,
        sourceLocation: SourceLocation = #_sourceLocation
    ) throws -> UnexpectedResponse {
        let error: UnexpectedResponse = try #require(throws: UnexpectedResponse.self, sourceLocation: sourceLocation) {
            try response.decoded(as: expectation)
        }
        #expect(error.code == code, "\(error)", sourceLocation: sourceLocation)
        return error
    }
}
