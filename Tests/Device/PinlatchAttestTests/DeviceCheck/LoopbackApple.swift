import Foundation
import PinlatchAttest
import PinlatchSupport
import PinlatchTesting
import Testing

/// Stands in for both of Apple's services. It checks each request as Apple's documentation describes it, and only then
/// gives the next scripted reply, or its own answer if there is none.
final class LoopbackApple: Sendable {
    struct State {
        var now: Date = .init(timeIntervalSince1970: Date().timeIntervalSince1970.rounded())
        var script: [TestResponse] = []
        var bits: [String: Bool] = [:]
        var transactions: Set<String> = []
        var waits: [Duration] = []
    }

    private struct Claims: Decodable {
        let iss: String
        let iat: Int
    }

    static let (keyID, teamID): (String, String) = ("KEY1234567", "TEAM123456")
    static var token: Data { Data(repeating: 0xff, count: 100) }
    static let receipt = Data([0x30, 0x80, 0xfb, 0xff])
    static var refreshed: Data { Data([0x30] + (0..<200)) }

    let state: Locked<State>
    let key: TestKey
    let server: TestServer
    let client: PinnedClient
    let credentials: DeviceCheckCredentials

    init(middleware: [any PinnedMiddleware] = []) async throws {
        let (state, key, authority): (Locked<State>, TestKey, TestAuthority) =
            (Locked(State()), try TestKey(), try TestAuthority())
        let publicKey: DevicePublicKey = try await Self.publicKey(of: key)
        server = try TestServer(identity: authority.issue(for: "127.0.0.1")) { request in
            try state.withLock { try Self.answer(request, key: publicKey, state: &$0) }
        }
        var configuration = ClientConfiguration()
        configuration.roots = TrustRoots([authority.certificate])
        configuration.proxy = .direct
        configuration.middleware = middleware
        configuration.now = { state.current.now }
        client = try PinnedClient(configuration: configuration)
        credentials = try await DeviceCheckCredentials(
            key: SecretBytes(key.pem), keyID: Self.keyID, teamID: Self.teamID)
        (self.state, self.key) = (state, key)
    }

    /// The `Authorization` of each request so far.
    var authorizations: [String] { server.requests.compactMap { $0.header("Authorization") } }

    func script(_ replies: [TestResponse]) { state.withLock { $0.script = replies } }

    func deviceCheck(as other: DeviceCheckCredentials? = nil) throws -> DeviceCheckClient {
        var made = try DeviceCheckClient(
            credentials: other ?? credentials, environment: .production, client: client, baseURL: server.url())
        made.retry.sleep = { [state] wait in state.withLock { $0.waits.append(wait) } }
        return made
    }

    func fraudMetric() throws -> FraudMetricClient {
        var made = try FraudMetricClient(
            credentials: credentials, environment: .development, client: client, baseURL: server.url())
        made.retry.sleep = { _ in }
        return made
    }

    /// Nil if `body` succeeds.
    static func failure(of body: () async throws -> Void) async throws -> DeviceCheckError? {
        do { try await body() } catch let error as DeviceCheckError { return error }
        return nil
    }

    static func publicKey(of key: TestKey) async throws -> DevicePublicKey {
        try await DeviceKey(pemRepresentation: SecretBytes(key.pem), in: .software).publicKey
    }

    static func isValid(jwt: String, key: DevicePublicKey, at now: Date) -> Bool {
        let texts: [String] = jwt.components(separatedBy: ".")
        let parts: [Data] = texts.compactMap { text in
            let plain: String = text.replacingOccurrences(of: "-", with: "+").replacingOccurrences(of: "_", with: "/")
            return Data(base64Encoded: plain + String(repeating: "=", count: (4 - text.count % 4) % 4))
        }
        guard !jwt.contains(where: { "+/= ".contains($0) }), texts.count == 3, parts.count == 3, parts[2].count == 64,
            (try? JSONDecoder().decode([String: String].self, from: parts[0])) == ["alg": "ES256", "kid": keyID],
            let claims = try? JSONDecoder().decode(Claims.self, from: parts[1]), claims.iss == teamID,
            (0..<3600).contains(Int(now.timeIntervalSince1970) - claims.iat)
        else { return false }
        var numbers: [UInt8] = []
        for half in [parts[2].prefix(32), parts[2].suffix(32)] {
            var digits: [UInt8] = Array(half.drop { $0 == 0 })
            if digits.first ?? 0x80 >= 0x80 { digits.insert(0, at: 0) }
            numbers += [2, UInt8(digits.count)] + digits
        }
        let der: [UInt8] = [0x30, UInt8(numbers.count)] + numbers
        return key.isValidSignature(Data(der), for: Data("\(texts[0]).\(texts[1])".utf8))
    }

    private static func answer(_ request: ReceivedRequest, key: DevicePublicKey, state: inout State) throws
        -> TestResponse
    {
        let isFraudMetric: Bool = request.target == "/v1/attestationData"
        let scheme: String = isFraudMetric ? "" : "Bearer "
        guard request.method == "POST" else { return TestResponse(status: 405) }
        guard let field = request.header("Authorization"), field.hasPrefix(scheme),
            isValid(jwt: String(field.dropFirst(scheme.count)), key: key, at: state.now)
        else { return TestResponse(status: 401, text: "Unable to verify authorization token") }
        if isFraudMetric {
            guard request.text == receipt.base64EncodedString() else { return TestResponse(status: 400) }
            return state.script.isEmpty ? TestResponse(body: refreshed.base64EncodedData()) : state.script.removeFirst()
        }
        var fields: [String: Any] = try JSONSerialization.jsonObject(with: request.body) as? [String: Any] ?? [:]
        guard fields.removeValue(forKey: "device_token") as? String == token.base64EncodedString() else {
            return TestResponse(status: 400, text: "Missing or incorrectly formatted device token payload")
        }
        guard fields.removeValue(forKey: "timestamp") as? Int == Int(state.now.timeIntervalSince1970) * 1000,
            let id = fields.removeValue(forKey: "transaction_id") as? String, state.transactions.insert(id).inserted,
            let bits = fields as? [String: Bool], Set(bits.keys).isSubset(of: ["bit0", "bit1"]),
            bits.isEmpty != (request.target == "/v1/update_two_bits")
        else { return TestResponse(status: 400, text: "Bad Payload") }
        guard state.script.isEmpty else { return state.script.removeFirst() }
        state.bits.merge(bits) { $1 }
        switch request.target {
        case "/v1/update_two_bits", "/v1/validate_device_token": return TestResponse()
        case "/v1/query_two_bits" where state.bits.isEmpty: return TestResponse(text: "Failed to find bit state")
        case "/v1/query_two_bits":
            let (bit0, bit1): (Bool, Bool) = (state.bits["bit0"] ?? false, state.bits["bit1"] ?? false)
            return TestResponse(text: #"{"bit0":\#(bit0),"bit1":\#(bit1),"last_update_time":"2026-12"}"#)
        default: return TestResponse(status: 404)
        }
    }
}
