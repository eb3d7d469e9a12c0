// The programs of docs/testing.md.

import Foundation
import Pinlatch
import PinlatchTesting
import Testing

func program1() async throws {
    let authority = try TestAuthority()
    let identity = try authority.issue(for: "api.example.com")
    let server = try TestServer(identity: identity) { _ in TestResponse(text: "hello") }
    let url = try server.url(host: "api.example.com", path: "/greeting")

    let policy = try TransportPolicy(domains: ["api.example.com": DomainPolicy(pins: [Pin(key: identity.key.hash)])])
    var configuration = ClientConfiguration()
    configuration.roots = TrustRoots([authority.certificate])
    configuration.addressOverrides = [try AddressOverride(host: "api.example.com", address: server.address)]
    configuration.proxy = .direct

    let client = try PinnedClient(policy: policy, configuration: configuration)
    #expect(try await client.get(url).status == 200)
    #expect(server.requests.map(\.path) == ["/greeting"])

    let proxy = try RogueProxy(
        upstreamRoots: [authority.certificate], resolve: ["api.example.com:\(server.port)": server.address])
    configuration.roots = TrustRoots([authority.certificate, proxy.authority.certificate])
    configuration.proxy = .server(proxy.url)

    let pinned = try PinnedClient(policy: policy, configuration: configuration)
    let refusal = await #expect(throws: Refusal.self) { try await pinned.get(url, headers: ["X-Token": "secret"]) }
    #expect(refusal?.code == .pinMismatch)
    try await proxy.waitUntilIdle()
    #expect(proxy.capturedRequests.isEmpty)

    // The control: without the pin, the same proxy reads the token.
    _ = try await PinnedClient(configuration: configuration).get(url, headers: ["X-Token": "secret"])
    #expect(proxy.capturedRequests.contains("secret"))

    try server.replaceIdentity(authority.issue(for: "api.example.com", key: identity.key))
    configuration.proxy = .direct
    #expect(try await PinnedClient(policy: policy, configuration: configuration).get(url).status == 200)

    try server.replaceIdentity(authority.issue(for: "api.example.com"))
    let rekeyed = await #expect(throws: Refusal.self) {
        try await PinnedClient(policy: policy, configuration: configuration).get(url)
    }
    #expect(rekeyed?.code == .pinMismatch)

    let evaluator = TrustEvaluator(policy: policy, roots: TrustRoots([authority.certificate]))
    let host = try HostName("api.example.com")
    try evaluator.evaluate(identity.chain, for: host)

    let later = identity.certificate.notAfter + 60
    let late = #expect(throws: Refusal.self) { try evaluator.evaluate(identity.chain, for: host, at: later) }
    #expect(late?.code == .expired)

    let logs = [try TestLog(), try TestLog(), try TestLog()]
    let transparent = try TransportPolicy(
        domains: ["api.example.com": DomainPolicy(requiresCertificateTransparency: true)],
        certificateTransparency: CertificateTransparency(logList: TestLogList(logs).list))
    let strict = try PinnedClient(policy: transparent, configuration: configuration)

    let unlogged = await #expect(throws: Refusal.self) { try await strict.get(url) }
    #expect(unlogged?.code == .transparency)
    try server.replaceIdentity(authority.issue(for: "api.example.com", loggedIn: logs))
    #expect(try await strict.get(url).status == 200)

    let stapled = try TransportPolicy(domains: ["api.example.com": DomainPolicy(stapling: .require)])
    let careful = try PinnedClient(policy: stapled, configuration: configuration)

    try server.replaceIdentity(identity.stapling(authority.staple(for: identity.certificate, status: .revoked)))
    let revoked = await #expect(throws: Refusal.self) { try await careful.get(url) }
    #expect(revoked?.code == .revoked)
    try server.replaceIdentity(identity.stapling(authority.staple(for: identity.certificate)))
    #expect(try await careful.get(url).status == 200)
}
