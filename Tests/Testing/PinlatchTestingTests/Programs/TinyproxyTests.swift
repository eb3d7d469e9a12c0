import PinlatchTestSupport
import PinlatchTesting
import Testing

@Suite(.enabled(if: hasOutsideClients && Program.tinyproxy.isUsable)) struct TinyproxyTests {
    @Test(arguments: [("127.0.0.1", "200", 1), ("127.0.0.2", "403", 0)])
    func itReachesOneAddressAlone(address: String, status: String, connections: Int) async throws {
        let authority = try TestAuthority()
        let server = try TestServer(identity: authority.issue(for: address), address: address)
        let proxy = try await Tinyproxy()
        let outcome = try await curl(
            server.url(), trusting: [authority.certificate], proxy: proxy.url, ["-w", "%{http_connect}"])
        #expect(outcome.output.hasSuffix(status) && server.connectionCount == connections)
        #expect(proxy.requests == ["CONNECT \(address):\(server.port) HTTP/1.1"])
    }
}
