// Uses Pinlatch as an app does, so it sees only what is public.

import Foundation
import Pinlatch
import PinlatchTesting

func check(_ holds: Bool, _ claim: String) {
    print(holds ? "ok:" : "FAILED:", claim)
    if !holds { exit(1) }
}

let authority = try TestAuthority()
let identity: TestIdentity = try authority.issue(for: "127.0.0.1")
let server = try TestServer(identity: identity) { _ in TestResponse(text: "hello") }
let proxy = try RogueProxy(upstreamRoots: [authority.certificate])

let plist: String = """
    <plist version="1.0"><dict><key>Pinlatch</key><dict><key>Domains</key><dict>
      <key>127.0.0.1</key><dict><key>Pins</key><array><string>\(identity.key.hash)</string></array></dict>
    </dict></dict></dict></plist>
    """
let policy = try TransportPolicy(plist: Data(plist.utf8))
var configuration = ClientConfiguration()
configuration.roots = TrustRoots([authority.certificate, proxy.authority.certificate])

configuration.proxy = .direct
let response: PinnedResponse = try await PinnedClient(policy: policy, configuration: configuration).get(server.url())
check(response.status == 200 && response.body == Data("hello".utf8), "the pinned server answers")

configuration.proxy = .server(proxy.url)
do {
    _ = try await PinnedClient(policy: policy, configuration: configuration).get(server.url())
    check(false, "the rogue proxy is refused")
} catch let refusal as Refusal {
    check(refusal.code == .pinMismatch, "the rogue proxy is refused with pin-mismatch")
}
try await proxy.waitUntilIdle()
check(proxy.capturedRequests.isEmpty && server.requests.count == 1, "the refused request reached nobody")
