import Foundation
import PinlatchAttest
import PinlatchSupport
import PinlatchTesting

/// An https server on loopback with a verifier behind it. It takes each caller for one signed-in account.
struct DemoServer {
    static let textType: String = "text/plain"
    /// Names the step of a refusal.
    static let stepHeader: String = "Refused-At"
    private static let host: String = "api.example.test"
    private static let account: String = "ann"

    private let authority: TestAuthority
    private let identity: TestIdentity
    private let server: TestServer

    init(trusting configuration: VerifierConfiguration) throws {
        authority = try TestAuthority()
        identity = try authority.issue(for: Self.host)
        // The verifier needs the URL, whose port is known only once the server listens.
        let verifier = Locked<DeviceVerifier?>(nil)
        server = try TestServer(identity: identity) { request in
            verifier.current.map { Self.waitForAnswer(to: request, by: $0) } ?? TestResponse(status: 503)
        }
        var configuration: VerifierConfiguration = configuration
        configuration.publicURL = try url("/")
        let made = try DeviceVerifier(store: MemoryAttestationStore(), configuration: configuration)
        verifier.withLock { $0 = made }
    }

    /// The last request's signature, as one who reads the server's logs might find it.
    var lastSignature: HeaderFields {
        let names: [String] = ["content-digest", "signature-input", "signature"]
        return HeaderFields(server.requests.last?.headers.filter { names.contains($0.name.lowercased()) } ?? [])
    }

    func url(_ path: String) throws -> URL { try server.url(host: Self.host, path: path) }

    func pinnedClient(middleware: [any PinnedMiddleware] = []) throws -> PinnedClient {
        var configuration = ClientConfiguration()
        configuration.roots = TrustRoots([authority.certificate])
        configuration.addressOverrides = [try AddressOverride(host: Self.host, address: server.address)]
        configuration.proxy = .direct
        configuration.middleware = middleware
        let rules = DomainPolicy(pins: [Pin(key: identity.key.hash)])
        return try PinnedClient(policy: TransportPolicy(domains: [Self.host: rules]), configuration: configuration)
    }

    func stop() { server.stop() }

    /// A `TestServer` calls its handler on a thread of its own, which may block.
    private static func waitForAnswer(to request: ReceivedRequest, by verifier: DeviceVerifier) -> TestResponse {
        let response = Locked<TestResponse>(TestResponse(status: 500))
        let done = DispatchSemaphore(value: 0)
        Task {
            let answer: TestResponse = await answer(request, by: verifier)
            response.withLock { $0 = answer }
            done.signal()
        }
        done.wait()
        return response.current
    }

    private static func answer(_ request: ReceivedRequest, by verifier: DeviceVerifier) async -> TestResponse {
        do { return try await route(request, by: verifier) } catch let failure as AttestationFailure {
            var response: TestResponse = text("\(failure)", status: 401)
            response.headers.append((stepHeader, failure.step.rawValue))
            return response
        } catch { return text("\(error)", status: 500) }
    }

    private static func route(_ request: ReceivedRequest, by verifier: DeviceVerifier) async throws -> TestResponse {
        switch request.path {
        case "/challenge":
            let introduction: Data? = request.body.isEmpty ? nil : request.body
            return TestResponse(body: try await verifier.issueChallenge(for: account, introduction: introduction))
        case "/enrol":
            let answer: Enrol.Answer = try JSONDecoder().decode(Enrol.Answer.self, from: request.body)
            let key: EnrolledKey = try await verifier.enrol(
                attestation: answer.attestation, challenge: answer.challenge, account: account)
            return text("enrolled the \(key.kind.rawValue) key \(key.id) for \(key.account)")
        default:
            let key: EnrolledKey = try await verifier.verify(
                method: request.method, target: request.target, headers: request.headers, body: request.body)
            return text("accepted \(request.text) from \(key.account)")
        }
    }

    private static func text(_ text: String, status: Int = 200) -> TestResponse {
        TestResponse(status: status, headers: ["Content-Type": textType], body: Data(text.utf8))
    }
}
