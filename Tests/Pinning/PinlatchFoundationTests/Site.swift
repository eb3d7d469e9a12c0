import Foundation
import PinlatchFoundation
import PinlatchTesting
import Testing

/// A server, and a client that trusts it.
struct Site: Sendable {
    static let host: String = "api.example.test"

    let server: TestServer
    let client: PinnedClient
    let url: URL

    init(configure: (inout ClientConfiguration) -> Void, handler: @escaping TestServer.Handler) throws {
        let authority = try TestAuthority()
        server = try TestServer(identity: authority.issue(for: Self.host), handler: handler)
        url = try server.url(host: Self.host)
        var configuration = ClientConfiguration()
        configuration.roots = TrustRoots([authority.certificate])
        configuration.proxy = .direct
        configuration.addressOverrides = [try AddressOverride(host: Self.host, address: server.address)]
        configure(&configuration)
        client = try PinnedClient(configuration: configuration)
    }

    init(handler: @escaping TestServer.Handler = { _ in .ok }) throws {
        try self.init(configure: { _ in }, handler: handler)
    }

    func request(_ method: String = "GET") -> URLRequest {
        var request = URLRequest(url: url)
        request.httpMethod = method
        return request
    }
}

func expectURLError(
    _ code: URLError.Code, sourceLocation: SourceLocation = #_sourceLocation, of call: () async throws -> some Any
) async {
    let error: URLError? = await #expect(throws: URLError.self, sourceLocation: sourceLocation) { try await call() }
    #expect(error?.code == code, sourceLocation: sourceLocation)
}
