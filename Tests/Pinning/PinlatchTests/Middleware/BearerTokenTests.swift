import Foundation
import Pinlatch
import PinlatchTesting
import Testing

struct BearerTokenTests {
    @Test(arguments: [
        ("https://api.example.com/a?b", true), ("HTTPS://API.Example.com.:443", true),
        ("http://api.example.com", false),
        ("http://api.example.com:443", false), ("https://api.example.com:8443", false),
        ("https://a.api.example.com", false), ("https://api.example.com.example.net", false),
        ("https://api.example.com@example.net", false), ("https://example.net/api.example.com", false),
    ])
    func theTokenGoesOnlyToItsOrigin(target: String, isSent: Bool) async throws {
        #expect(try await authorization(of: PinnedRequest(url(target))) == (isSent ? "Bearer s3cret" : nil))
    }

    @Test func aRedirectToAnotherOriginCarriesNoToken() async throws {
        let stage = try Stage()
        let elsewhere: TestServer = try stage.server()
        let away: String = try elsewhere.url(host: api).absoluteString
        let home: TestServer = try stage.server { .redirect(to: $0.path == "/" ? "/b" : away) }
        let bearer = try BearerTokenMiddleware(origin: home.url(host: api)) {
            "t\(home.requests.count)"
        }
        _ = try await stage.client { $0.middleware = [bearer] }.get(home.url(host: api))
        #expect(home.requests.map { $0.header("Authorization") } == ["Bearer t0", "Bearer t1"])
        #expect(elsewhere.requests.map { $0.header("Authorization") } == [nil])
    }

    @Test(arguments: ["/away", "elsewhere"])
    func aHopThatAnotherOriginChoseCarriesNoToken(start: String) async throws {
        let stage = try Stage()
        let elsewhere = try stage.server { .redirect(to: "https://\(api):\($0.path.dropFirst())/back") }
        let home = try stage.server { request in
            let port = request.header("Host")?.split(separator: ":").last ?? ""
            switch request.path {
            case "/away": return .redirect(to: try elsewhere.url(host: other, path: "/\(port)"))
            case "/back": return .redirect(to: "/delete")
            default: return .ok
            }
        }
        let bearer = try BearerTokenMiddleware(origin: home.url(host: api), token: "t")
        let first =
            try start == "/away" ? home.url(host: api, path: start) : elsewhere.url(host: other, path: "/\(home.port)")
        _ = try await stage.client { $0.middleware = [bearer] }.get(first)
        #expect(
            home.requests.map { $0.header("Authorization") } == (start == "/away" ? ["Bearer t"] : []) + [nil, nil])
    }

    @Test func theRequestsOwnCredentialsStay() async throws {
        let request = PinnedRequest(try url("https://\(api)"), headers: ["authorization": "Basic a"])
        #expect(try await authorization(of: request) == "Basic a")
    }

    @Test(arguments: ["", "s3cret\n", "Bearer s3cret"])
    func aMalformedTokenIsAnErrorThatDoesNotRepeatIt(token: String) async throws {
        let error: RequestError = try await #require(throws: RequestError.self) {
            try await authorization(of: PinnedRequest(url("https://\(api)")), token: token)
        }
        #expect(error.description.contains("token alone") && !error.description.contains("s3cret"))
    }

    @Test(arguments: ["https://api.example.com/v1", "https://api.example.com?a", "api.example.com"])
    func onlyAnOriginCanBeBound(origin: String) {
        #expect(throws: RequestError.self) { try BearerTokenMiddleware(origin: url(origin), token: "a") }
    }

    @Test func noDescriptionShowsTheToken() throws {
        let bearer = try BearerTokenMiddleware(origin: url("https://\(api)"), token: "s3cret")
        var text: String = "\(bearer) \(String(reflecting: bearer))"
        dump(bearer, to: &text)
        #expect(text.contains(api) && !text.contains("s3cret"))
    }

    /// Nothing is sent: the next step only mirrors the headers.
    private func authorization(of request: PinnedRequest, token: String = "s3cret") async throws -> String? {
        try await BearerTokenMiddleware(origin: url("https://\(api)"), token: token).handle(request) {
            StreamedResponse(url: $0.url, status: 200, headers: $0.headers, body: ResponseBody(Data()))
        }.headers["Authorization"]
    }
}
