import Foundation
import PinlatchAttest
import PinlatchTesting
import Testing

/// A device key, and servers that its client trusts.
struct SigningStage {
    static let host: String = "api.example.com"

    let key: DeviceKey
    private let authority: TestAuthority

    init() async throws {
        key = try await DeviceKey.generate(in: .software)
        authority = try TestAuthority()
    }

    func server(allowsHTTP2: Bool = false, handler: @escaping TestServer.Handler = { _ in .ok }) throws -> TestServer {
        try TestServer(identity: authority.issue(for: Self.host), allowsHTTP2: allowsHTTP2, handler: handler)
    }

    /// By default it has only the signer.
    func client(_ middleware: [any PinnedMiddleware]? = nil) throws -> PinnedClient {
        var configuration = ClientConfiguration()
        configuration.roots = TrustRoots([authority.certificate])
        configuration.proxy = .direct
        configuration.addressOverrides = [try AddressOverride(host: Self.host, address: "127.0.0.1")]
        configuration.middleware =
            try middleware ?? [RequestSigningMiddleware(signingEveryRequestWith: key, keyID: nil, covering: [])]
        return try PinnedClient(configuration: configuration)
    }

    /// The signature of each request that the server has had. All must be good.
    func verified(at server: TestServer) throws -> [RequestSignature] {
        try server.requests.map { request in
            let signature = try RequestSignature(
                method: request.method, targetURI: PublicURL(server.api()).targetURI(for: request.target),
                headers: request.headers, body: request.body)
            try signature.checkSignature(by: key.publicKey)
            return signature
        }
    }
}

extension TestServer {
    func api(_ path: String = "/") throws -> URL { try url(host: SigningStage.host, path: path) }
}

extension RequestSignature {
    var baseText: String { String(decoding: base, as: UTF8.self) }
}
