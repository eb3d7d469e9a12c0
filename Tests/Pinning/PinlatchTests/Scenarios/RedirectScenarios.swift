import Foundation
import Pinlatch
import PinlatchTesting
import Testing

@Suite struct RedirectScenarios {
    @Test func eachHopIsJudgedByItsOwnRules() async throws {
        let stage = try Stage(.tls12)
        let (secure, plain) = (try stage.server(), try TestServer(identity: nil))
        let cases: [(TestServer, TransportPolicy, Refusal.Code)] = [
            (secure, try .pinning(.stranger()), .pinMismatch),
            (secure, try .excepting(DomainException(minimumTLS: .tls13)), .tlsVersion),
            (plain, try .excepting(DomainException(allowsInsecureHTTPLoads: true), for: other), .cleartext),
        ]
        for (target, policy, code) in cases {
            let front = try stage.server { _ in .redirect(to: try target.url(host: api)) }
            let before = target.receivedByteCount
            let refusal = try await expectRefusal(code) { try await stage.client(policy).get(front.url(host: other)) }
            #expect(refusal.host.description == api)
            #expect(target.receivedByteCount == before)
            let control = try stage.client(.excepting(DomainException(allowsInsecureHTTPLoads: true)))
            #expect(try await control.get(front.url(host: other)).url == target.url(host: api))
        }
    }

    @Test(arguments: [DomainPolicy(stapling: .check), nil], [false, true])
    func aBroadExemptionTakesNoProtectedHostsRequestToHTTP(entry: DomainPolicy?, isIndirect: Bool) async throws {
        let stage = try Stage()
        let plain = try TestServer(identity: nil)
        let middle = try stage.server { _ in .redirect(to: try plain.url(host: other)) }
        let front = try stage.server { _ in .redirect(to: try (isIndirect ? middle : plain).url(host: other)) }
        func get(_ domains: DomainEntries<DomainPolicy>, _ security: AppTransportSecurity) async throws -> Int {
            try await stage.client(TransportPolicy(domains: domains, appTransportSecurity: security))
                .get(front.url(host: api)).status
        }
        let protected: DomainEntries = [api: entry ?? DomainPolicy(pins: [stage.pin])]
        let broad = AppTransportSecurity(allowsArbitraryLoads: true)
        let refusal = try await expectRefusal(.cleartext) { try await get(protected, broad) }
        #expect(refusal.reason.contains("\(api) may not be redirected") && plain.connectionCount == 0)

        let named = AppTransportSecurity(exceptions: [other: DomainException(allowsInsecureHTTPLoads: true)])
        #expect(try await get(protected, named) == 200)
        #expect(try await get([:], broad) == 200)
    }

    @Test(arguments: [
        "file:///etc/hostname", "ftp://127.0.0.1/", "gopher://127.0.0.1/", "data:,x", "https://", "https:x",
    ])
    func onlyHTTPAndHTTPSExist(location: String) async throws {
        let stage = try Stage()
        let server = try stage.server { _ in .redirect(to: location) }
        try await expectFailure(.badRedirect) { try await stage.client().get(server.url(host: api)) }
        await #expect(throws: RequestError.self) { try await stage.client().get(url(location)) }
    }

    @Test(arguments: ["none", "host", "port", "scheme"])
    func theCallersHeadersStayWithTheirOrigin(change: String) async throws {
        let stage = try Stage()
        let second = try change == "scheme" ? TestServer(identity: nil) : stage.server()
        let first = try stage.server { request in
            guard request.path == "/" else { return .ok }
            let sameAuthority = request.header("Host") ?? ""
            switch change {
            case "none": return .redirect(to: "next")
            case "host": return .redirect(to: "//\(sameAuthority.replacing(api, with: other))/next")
            default: return .redirect(to: try second.url(host: api, path: "/next"))
            }
        }
        let headers: HeaderFields = [
            "Authorization": "Bearer s", "Cookie": "a=s", "X-API-Key": "s", "Accept": "text/x", "User-Agent": "App",
        ]
        let client = try stage.client(.excepting(DomainException(allowsInsecureHTTPLoads: true)))
        _ = try await client.get(first.url(host: api), headers: headers)
        let last = try #require((first.requests + second.requests).first { $0.path == "/next" })
        let kept = headers.filter { last.header($0.name) == $0.value }.map(\.name)
        #expect(kept == (change == "none" ? headers.map(\.name) : ["Accept", "User-Agent"]))
    }

    @Test(arguments: [
        ("/s?f[a]=1&sig=a%2Bb", "/s?f%5Ba%5D=1&sig=a%2Bb"), ("/a b/%2f%41?c=%2b|", "/a%20b/%2f%41?c=%2b%7C"),
        ("/caf%e9/é", "/caf%e9/%C3%A9"), ("/100%/%20%2", "/100%25/%20%252"), ("/a%20#b#[c]", "/a%20"),
        ("../x%2Fy;z=1?q=//[", "/x%2Fy;z=1?q=//%5B"), ("?q=%26^", "/?q=%26%5E"),
        ("/a//b/%2e%2e/!$&'()*+,=:@~?", "/a//b/%2e%2e/!$&'()*+,=:@~?"),
        ("//HOST/%2B[", "/%2B%5B"), ("https://HOST?%2B{", "/?%2B%7B"),
    ])
    func aLocationKeepsItsBytesAndEscapes(location: String, target: String) async throws {
        let stage = try Stage()
        let server = try stage.server {
            $0.target == "/" ? .redirect(to: location.replacing("HOST", with: $0.header("Host") ?? "")) : .ok
        }
        _ = try await stage.client().get(server.url(host: api))
        #expect(server.requests.map(\.target) == ["/", target])
    }

    @Test(arguments: ["If-Range", "If-Match", "If-Unmodified-Since"], ["bytes=5-", nil])
    func aRangeCrossesOriginsWithItsCondition(condition: String, range: String?) async throws {
        let stage = try Stage()
        let target = try stage.server()
        let front = try stage.server { _ in .redirect(to: try target.url(host: other)) }
        var headers: HeaderFields = [condition: "old"]
        headers["Range"] = range
        _ = try await stage.client().get(front.url(host: api), headers: headers)
        #expect(
            target.requests.map { [$0.header("Range"), $0.header(condition)] } == [[range, range.map { _ in "old" }]])
    }

    @Test func aBodyCrossesOriginsOnlyWithLeave() async throws {
        let stage = try Stage()
        let target = try stage.server()
        let front = try stage.server { _ in .redirect(to: try target.url(host: other), status: 307) }
        var request = PinnedRequest(
            try front.url(host: api), method: .post, headers: ["Content-Type": "a/b"], body: Data("s".utf8))
        try await expectFailure(.badRedirect) { try await stage.client().send(request) }
        #expect(target.connectionCount == 0)
        request.allowsBodyAcrossOrigins = true
        _ = try await stage.client().send(request)
        #expect(target.requests.map { [$0.text, $0.header("Content-Type")] } == [["s", "a/b"]])
    }

    @Test(arguments: [
        (301, "POST", "GET"), (302, "POST", "GET"), (303, "POST", "GET"), (303, "PUT", "GET"), (301, "PUT", "PUT"),
        (302, "DELETE", "DELETE"), (307, "POST", "POST"), (308, "POST", "POST"),
    ])
    func theStatusDecidesTheMethodAndBody(status: Int, method: String, expected: String) async throws {
        let stage = try Stage()
        let server = try stage.server { $0.path == "/" ? .redirect(to: "/next", status: status) : .ok }
        _ = try await stage.client().send(
            PinnedRequest(
                server.url(host: api), method: RequestMethod(rawValue: method), headers: ["Content-Type": "a/b"],
                body: Data("b".utf8)))
        let last = try #require(server.requests.last)
        #expect([last.path, last.method] == ["/next", expected])
        #expect([last.text, last.header("Content-Type")] == (expected == "GET" ? ["", nil] : ["b", "a/b"]))
    }

    @Test func tenRedirectsAreFollowedAndElevenAreNot() async throws {
        let stage = try Stage()
        let server = try stage.server { request in
            let left = Int(request.path.dropFirst()) ?? 0
            return left == 0 ? .ok : .redirect(to: "/\(left - 1)")
        }
        #expect(try await stage.client().get(server.url(host: api, path: "/10")).status == 200)
        try await expectFailure(.tooManyRedirects) { try await stage.client().get(server.url(host: api, path: "/11")) }
    }
}
