import Foundation
import Pinlatch
import PinlatchTesting
import Testing

@Suite struct NameScenarios {
    private static let sameHost: [String] = [
        "API.Example.COM", "api.example.com.", "API.EXAMPLE.COM.", "127.0.0.1", "bücher.example",
    ]
    private static let doubtful: [String] = [
        "ａｐｉ.example.com", "api。example。com", "api.ex\u{AD}ample.com", "%61pi.example.com", "api%2eexample.com",
        "user@api.example.com", "other.example.net@api.example.com", "other.example.net\\@api.example.com",
        "api.example.com..", "api.example.com%00", "0x7f.1", "127.1", "2130706433", "0177.0.0.1", "127.0.0.01",
        "127.0.0.1.",
        "[::ffff:127.0.0.1]", "[::ffff:7f00:1]", "１２７.０.０.１",
    ]

    @Test(arguments: sameHost + doubtful, [false, true])
    func noSpellingOfAPinnedHostIsUnpinned(spelling: String, byRedirect: Bool) async throws {
        let stage = try Stage()
        let punycode = "xn--bcher-kva.example"
        let server = try stage.server(stage.issuer.issue(for: api, punycode, "127.0.0.1"))
        let text = "https://\(spelling):\(server.port)/"
        let front = try stage.server { _ in .redirect(to: text) }
        let pinned = DomainPolicy(pins: [try .stranger()])
        let client = try stage.client(
            TransportPolicy(domains: ["Api.Example.Com.": pinned, "127.0.0.1": pinned, punycode: pinned]),
            hosts: [punycode])

        // A spelling that Foundation turns down can reach us only in a redirect.
        let start = try (byRedirect ? nil : URL(string: text)) ?? front.url(host: other)
        let error = await #expect(throws: (any Error).self) { try await client.get(start) }
        let isRejected = error is RequestError || (error as? NetworkError)?.code == .badRedirect
        #expect(
            (error as? Refusal)?.code == .pinMismatch || (isRejected && Self.doubtful.contains(spelling)), "\(error)")
        #expect(server.receivedByteCount == 0)
        try await stage.client().expectReaches(server)
    }

    @Test func theServerSeesTheCanonicalHost() async throws {
        let stage = try Stage()
        let server = try stage.server()
        _ = try await stage.client(.pinning(stage.pin)).get(url("HTTPS://API.example.com.:\(server.port)?a=b#c"))
        #expect(server.serverNames == [api])
        #expect(server.requests.map { [$0.header("Host"), $0.target] } == [["\(api):\(server.port)", "/?a=b"]])
    }

    @Test func aRuleCoversWholeLabelsOnly() async throws {
        let stage = try Stage()
        let hosts = ["a.domain.com", "my-domain.com", "domain.com.other.test"]
        let server = try stage.server(stage.issuer.issue(for: api) { $0.names = hosts })
        let policy = try TransportPolicy(domains: [
            "domain.com": DomainPolicy(pins: [.stranger()], includesSubdomains: true)
        ])
        let client = try stage.client(policy, hosts: hosts)
        try await client.expectRefuses(server, as: hosts[0], .pinMismatch)
        for host in hosts.dropFirst() { try await client.expectReaches(server, as: host) }
    }

    @Test(arguments: ["TSKExcludeSubdomainFromParentPolicy", "kSKExcludeSubdomainFromParentPolicy"])
    func anExclusionThatIsFalseExcludesNothing(key: String) async throws {
        let stage = try Stage()
        let server = try stage.server()
        func client(excluding: Bool) throws -> PinnedClient {
            let plist = """
                <plist><dict><key>TSKConfiguration</key><dict><key>TSKPinnedDomains</key><dict>
                <key>example.com</key><dict><key>TSKIncludeSubdomains</key><true/>
                <key>TSKPublicKeyHashes</key><array><string>\(try TestKey().hash.base64)</string></array></dict>
                <key>\(api)</key><dict><key>\(key)</key><\(excluding)/></dict>
                </dict></dict></dict></plist>
                """
            return try stage.client(TransportPolicy(plist: Data(plist.utf8)))
        }
        try await client(excluding: false).expectRefuses(server, .pinMismatch)
        try await client(excluding: true).expectReaches(server)
    }

    @Test func anUnlistedHostIsRefusedBeforeAnyConnection() async throws {
        let stage = try Stage()
        let server = try stage.server()
        let client = try stage.client(TransportPolicy(domains: [api: DomainPolicy()], unlistedDomains: .refuse))
        try await client.expectRefuses(server, as: other, .unlistedHost)
        #expect(server.connectionCount == 0)
        try await client.expectReaches(server)
    }
}
