import Foundation
import PinlatchAttest
import PinlatchDeviceOpenSSL
import PinlatchSupport
import PinlatchTestSupport
import PinlatchTesting
import Testing

struct RequestSigningTests {
    @Test(arguments: [false, true])
    func whatIsSignedIsWhatIsSent(overHTTP2: Bool) async throws {
        let stage = try await SigningStage()
        let server: TestServer = try stage.server(allowsHTTP2: overHTTP2)
        let client: PinnedClient = try stage.client()
        let tails: [String] = ["", "?q", "/a?", "/a/../b//c", "/%2f%C3%a9?x=%7e+y", "/a?b#fragment"]
        for tail in tails {
            _ = try await client.get(#require(URL(string: "HTTPS://API.Example.com.:\(server.port)\(tail)")))
        }
        let signatures: [RequestSignature] = try stage.verified(at: server)
        #expect(Set(signatures.map(\.nonce)).count == tails.count)
        #expect(try Set(signatures.map(\.keyID)) == [stage.key.publicKey.keyID])
    }

    @Test func bodiesOfEachKindAreDigested() async throws {
        let (stage, folder): (SigningStage, ScratchFolder) = try await (SigningStage(), ScratchFolder())
        let server: TestServer = try stage.server()
        let bytes = Data((0..<150_000).map { UInt8($0 % 251) })
        let file: URL = try folder.write("upload", bytes)
        var form = MultipartForm()
        form.add("name", "value")
        form.add("file", file: file)
        for body in [.data(bytes), .file(file), .file(try folder.write("empty", "")), try RequestBody.multipart(form)] {
            _ = try await stage.client().post(server.api(), body: body)
        }
        let coversType: [Bool] = try stage.verified(at: server).map { $0.baseText.contains("\"content-type\": multi") }
        #expect(coversType == [false, false, false, true] && server.requests[1].body == bytes)

        let error: RequestError = try await #require(throws: RequestError.self) {
            try await stage.client().post(server.api(), body: .file(folder.url.appending(path: "none")))
        }
        #expect(error.description.contains("can't read") && server.requests.count == 4)
    }

    @Test func aStreamNeedsItsDigestGiven() async throws {
        let stage = try await SigningStage()
        let server: TestServer = try stage.server()
        let body: RequestBody = .stream(
            AsyncStream<Data> { chunks in
                chunks.yield(Data([1]))
                chunks.finish()
            })
        let error: RequestError = try await #require(throws: RequestError.self) {
            try await stage.client().post(server.api(), body: body)
        }
        #expect(error.description.contains("set Content-Digest yourself") && server.connectionCount == 0)
        let digest: String = "sha-512=:\(try Data([1]).sha512().base64EncodedString()):"
        _ = try await stage.client().post(server.api(), headers: ["Content-Digest": digest], body: body)
        #expect(try stage.verified(at: server).count == 1)
    }

    @Test func furtherHeadersAreCoveredAsTheServerReadsThem() async throws {
        let stage = try await SigningStage()
        let server: TestServer = try stage.server()
        var signer = try RequestSigningMiddleware(
            key: stage.key, keyID: #"a"\b"#, origins: [server.api()],
            covering: ["X-Twice", "X-Empty", "X-Absent", "Content-Type"])
        signer.now = { Date(timeIntervalSince1970: 1000.9) }
        let client: PinnedClient = try stage.client([signer])
        _ = try await client.get(server.api(), headers: ["x-twice": " a ", "X-Empty": "", "X-TWICE": "b"])
        let signature: RequestSignature = try #require(stage.verified(at: server).first)
        #expect(signature.baseText.contains("\n\"x-twice\": a, b\n\"x-empty\": \n"))
        #expect(signature.keyID == #"a"\b"# && signature.created == Date(timeIntervalSince1970: 1000))
        let error: RequestError = try await #require(throws: RequestError.self) {
            try await client.get(server.api(), headers: ["X-Twice": "é"])
        }
        #expect(error.description.contains("x-twice holds"))
    }

    @Test(arguments: [(nil, false, false), ([0], false, false), ([0, 1], true, true)] as [([Int]?, Bool, Bool)])
    func aRedirectThatLeavesTheOriginsEndsTheSigning(origins: [Int]?, isSignedAway: Bool, isSignedBack: Bool)
        async throws
    {
        let stage = try await SigningStage()
        let back = Locked<String>("")
        let away: TestServer = try stage.server { _ in .redirect(to: back.current) }
        let home: TestServer = try stage.server {
            $0.path == "/" ? .redirect(to: "/b", status: 303) : $0.path == "/b" ? .redirect(to: try away.api()) : .ok
        }
        try back.withLock { $0 = try home.api("/c").absoluteString }
        let urls: [URL] = try [home.api(), away.api()]
        let signer =
            try origins.map { try RequestSigningMiddleware(key: stage.key, origins: $0.map { urls[$0] }) }
            ?? RequestSigningMiddleware(signingEveryRequestWith: stage.key, keyID: nil, covering: [])
        _ = try await stage.client([signer]).post(home.api(), body: Data([1]))
        #expect(home.requests.map { $0.header("Signature") != nil } == [true, true, isSignedBack])
        #expect(away.requests.map { $0.header("Signature-Input") != nil } == [isSignedAway])
        if isSignedBack { #expect(try (stage.verified(at: home) + stage.verified(at: away)).count == 4) }
    }

    @Test func aRequestToAnotherOriginIsNotSigned() async throws {
        let stage = try await SigningStage()
        let (home, away): (TestServer, TestServer) = try (stage.server(), stage.server())
        _ = try await stage.client([RequestSigningMiddleware(key: stage.key, origins: [home.api()])]).get(away.api())
        #expect(away.requests.map { $0.header("Signature-Input") } == [nil])
    }

    @Test(arguments: [(true, 3), (false, 1)])
    func noRetryRepeatsASignature(retriesFirst: Bool, count: Int) async throws {
        let stage = try await SigningStage()
        let server: TestServer = try stage.server { _ in TestResponse(status: 503) }
        let both: [any PinnedMiddleware] = [
            RetryMiddleware(initialDelay: .zero), try RequestSigningMiddleware(key: stage.key, origins: [server.api()]),
        ]
        _ = try await stage.client(retriesFirst ? both : both.reversed()).get(server.api())
        #expect(try Set(stage.verified(at: server).map(\.nonce)).count == count && server.requests.count == count)
    }

    @Test(arguments: [(RequestMethod.get, 3), (.post, 2)])
    func whatIsSentAgainAfterAConnectionDiesIsSignedAgain(method: RequestMethod, count: Int) async throws {
        let stage = try await SigningStage()
        let server: TestServer = try stage.server { $0.path == "/b" && $0.connection == 0 ? .hangUp : .ok }
        let client: PinnedClient = try stage.client()
        _ = try await client.get(server.api())
        let response: PinnedResponse? = try? await client.send(PinnedRequest(server.api("/b"), method: method))
        #expect(response?.status == (method == .get ? 200 : nil))
        #expect(try Set(stage.verified(at: server).map(\.nonce)).count == count && server.requests.count == count)
    }

    @Test func unusableSettingsAreRefused() async throws {
        let stage = try await SigningStage()
        let server: TestServer = try stage.server()
        let cases: [(keyID: String, origins: [URL]?, header: String, reason: String)] = [
            ("", nil, "a", "printable ASCII"), ("a\nb", nil, "a", "printable ASCII"), ("k", [], "a", "no origins"),
            ("k", [try server.api("/v1")], "a", "whole origin"), ("k", nil, "@path", "name alone"),
            ("k", nil, "Cookie", "can't be covered"),
        ]
        for (keyID, origins, header, reason) in cases {
            let error: RequestError = try #require(throws: RequestError.self) {
                try RequestSigningMiddleware(
                    key: stage.key, keyID: keyID, origins: origins ?? [server.api()], covering: [header])
            }
            #expect(error.description.contains(reason))
        }
        let signer = try RequestSigningMiddleware(key: stage.key, origins: [server.api()])
        let error: RequestError = try await #require(throws: RequestError.self) {
            try await stage.client([signer, signer]).get(server.api())
        }
        #expect(error.description.contains("signed already"))
    }
}
