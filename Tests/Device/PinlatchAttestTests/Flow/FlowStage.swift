import Foundation
import PinlatchAttestTesting
import PinlatchSupport
import Testing

/// A verifier with a clock that a test sets, and a fake Apple device that it trusts.
struct FlowStage {
    /// A request as a server receives it.
    struct Request {
        var method: String = "POST"
        var target: String = "/orders?page=2"
        var headers: [(name: String, value: String)] = []
        var body: Data = .init("ten".utf8)
    }

    static let root: String = "https://api.example.com"
    static var publicURL: URL { get throws { try #require(URL(string: root)) } }

    let apple: FakeAppleDevice
    let configuration: VerifierConfiguration
    let verifier: DeviceVerifier
    private let clock: Locked<Date>

    var now: Date { clock.current }

    init(store: any AttestationStore = MemoryAttestationStore(), endorsements: EndorsementTrust? = nil) throws {
        let clock = Locked<Date>(Date(timeIntervalSince1970: Date().timeIntervalSince1970.rounded(.up)))
        self.clock = clock
        apple = try FakeAppleDevice(now: { clock.current })
        var configuration = VerifierConfiguration(
            publicURL: URL(string: Self.root),
            appAttest: try AppAttestVerifier(appID: apple.appID, environment: apple.environment, roots: apple.roots),
            endorsements: endorsements)
        configuration.now = { clock.current }
        self.configuration = configuration
        verifier = try DeviceVerifier(store: store, configuration: configuration)
    }

    func advance(_ seconds: TimeInterval) { clock.withLock { $0 += seconds } }

    /// Another server on the same store.
    func other(_ change: (inout VerifierConfiguration) throws -> Void) throws -> DeviceVerifier {
        var changed: VerifierConfiguration = configuration
        try change(&changed)
        return try DeviceVerifier(store: verifier.store, configuration: changed)
    }

    /// Enrols this key of the Apple device, or a new one.
    @discardableResult
    func enrolApple(_ id: String? = nil, account: String = "ann") async throws -> EnrolledKey {
        let id: String = if let id { id } else { try await apple.generateKey() }
        let challenge: Data = try await verifier.issueChallenge(for: account)
        return try await verifier.enrol(
            attestation: apple.attestKey(id, challenge: challenge), challenge: challenge, account: account)
    }

    func registeredKey(account: String = "ann") async throws -> DeviceKey {
        let key = try await DeviceKey.generate(in: .software)
        try await verifier.register(unattested: key.publicKey, account: account)
        return key
    }

    /// What the middleware passes on.
    func request(by key: DeviceKey, keyID: String? = nil, age: TimeInterval = 0) async throws -> Request {
        var request = Request()
        var signer = try RequestSigningMiddleware(key: key, keyID: keyID, origins: [Self.publicURL])
        signer.now = { [created = now - age] in created }
        let unsigned = PinnedRequest(try Self.url(of: request), method: .post, body: request.body)
        let passed: Passed? = await #expect(throws: Passed.self) {
            try await signer.handle(unsigned) { throw Passed(headers: $0.headers) }
        }
        request.headers = Array(try #require(passed).headers)
        return request
    }

    func request(byApple id: String) async throws -> Request {
        var request = Request()
        request.headers = Array(
            try await apple.signatureHeaders(id, method: .post, url: Self.url(of: request), body: request.body))
        return request
    }

    static func url(of request: Request) throws -> URL { try #require(URL(string: root + request.target)) }

    /// The step at which `body` is refused, or nil if it is not.
    static func step<Value>(of body: () async throws -> Value) async throws -> AttestationFailure.Step? {
        do { _ = try await body() } catch let failure as AttestationFailure { return failure.step }
        return nil
    }

    func step(of request: Request) async throws -> AttestationFailure.Step? {
        try await Self.step { try await verifier.verify(request) }
    }

    private struct Passed: Error {
        let headers: HeaderFields
    }
}

extension DeviceVerifier {
    func verify(_ request: FlowStage.Request) async throws -> EnrolledKey {
        try await verify(method: request.method, target: request.target, headers: request.headers, body: request.body)
    }
}

extension DeviceAttestService {
    /// The answer for a `FlowStage`'s server.
    func answer(_ key: DeviceKey, challenge: Data) async throws -> Data {
        try await attestKey(key, challenge: challenge, server: FlowStage.publicURL)
    }
}
