import FoundationEssentials
import PinlatchKeys

/// Reads and sets the two bits that Apple keeps for each device and team.
///
/// A token is the bytes from the app's `DCDevice.generateToken()`. Calls throw `DeviceCheckError`, or what a
/// `PinnedClient` throws.
public struct DeviceCheckClient: Sendable {
    private struct Payload: Encodable {
        let deviceToken: String
        let transactionId: String
        let timestamp: Int64
        let bit0: Bool?
        let bit1: Bool?
    }

    private struct State: Decodable {
        let bit0: Bool
        let bit1: Bool
        let lastUpdateTime: String
    }

    /// By default there are three tries, at most five seconds apart, after 429, 500, 502, 503, 504 or a network fault.
    public var retry: RetryMiddleware = AppleService.retry
    private let service: AppleService

    /// Makes a client, and no connection yet.
    ///
    /// - Parameters:
    ///   - credentials: The team's key.
    ///   - environment: Where the app's tokens are from.
    ///   - client: Gives the policy, proxy, time limits and clock. By default, a new one with no pins.
    ///   - baseURL: An https URL in place of Apple's, without `/v1`.
    public init(
        credentials: DeviceCheckCredentials, environment: AppAttestEnvironment, client: PinnedClient? = nil,
        baseURL: URL? = nil
    ) throws {
        service = try AppleService(
            host: environment == .production ? "api.devicecheck.apple.com" : "api.development.devicecheck.apple.com",
            baseURL: baseURL, scheme: "Bearer ", credentials: credentials, client: client)
    }

    /// Where calls go.
    public var baseURL: URL { service.baseURL }

    /// The device's bits. Nil if they were never set.
    public func bits(forToken token: Data) async throws -> DeviceBits? {
        let reply: PinnedResponse = try await call("query_two_bits", token: token)
        if ["failed to find bit state", "bit state not found"].contains(reply.plainText) { return nil }
        let decoder = JSONDecoder()
        decoder.keyDecodingStrategy = .convertFromSnakeCase
        guard let state = try? decoder.decode(State.self, from: reply.body),
            state.lastUpdateTime.wholeMatch(of: #/[0-9]{4}-(?:0[1-9]|1[0-2])/#.matchingSemantics(.unicodeScalar)) != nil
        else { throw DeviceCheckError(reply) }
        return DeviceBits(bit0: state.bit0, bit1: state.bit1, month: state.lastUpdateTime)
    }

    /// Sets one bit or both. A nil bit is not sent.
    public func setBits(forToken token: Data, bit0: Bool? = nil, bit1: Bool? = nil) async throws {
        guard bit0 != nil || bit1 != nil else { throw AttestationSetupError("give bit0, bit1 or both") }
        try Self.checkSuccess(await call("update_two_bits", token: token, bit0: bit0, bit1: bit1))
    }

    /// Returns only if Apple says that the token is from one of its devices, running one of the team's apps.
    public func validate(token: Data) async throws {
        try Self.checkSuccess(await call("validate_device_token", token: token))
    }

    private func call(_ name: String, token: Data, bit0: Bool? = nil, bit1: Bool? = nil) async throws -> PinnedResponse
    {
        guard (1...AppleService.sizeLimit).contains(token.count) else {
            throw DeviceCheckError(.badDeviceToken, "a device token has 1 byte to 64 KiB, and this has \(token.count)")
        }
        let reply: PinnedResponse = try await service.post("v1/\(name)", type: "application/json", retry: retry) {
            now in
            let encoder = JSONEncoder()
            encoder.keyEncodingStrategy = .convertToSnakeCase
            encoder.outputFormatting = .withoutEscapingSlashes
            return try encoder.encode(
                Payload(
                    deviceToken: token.base64EncodedString(), transactionId: UUID().uuidString,
                    timestamp: now.unixMilliseconds(), bit0: bit0, bit1: bit1))
        }
        guard reply.status == 200 else { throw DeviceCheckError(reply) }
        return reply
    }

    /// Apple also uses 200 for what is no success, so a body that says anything else is not taken for one.
    private static func checkSuccess(_ reply: PinnedResponse) throws {
        guard ["", "ok"].contains(reply.plainText) else { throw DeviceCheckError(reply) }
    }
}
