import FoundationEssentials
import PinlatchKeys

/// Trades an App Attest receipt for a new one, which has Apple's count of the keys that the device has attested.
///
/// Calls throw `DeviceCheckError`, or what a `PinnedClient` throws.
public struct FraudMetricClient: Sendable {
    /// By default there are three tries, at most five seconds apart, after 429, 500, 502, 503, 504 or a network fault.
    public var retry: RetryMiddleware = AppleService.retry
    private let service: AppleService

    /// Makes a client, and no connection yet.
    ///
    /// - Parameters:
    ///   - credentials: The team's key.
    ///   - environment: Where the receipts are from.
    ///   - client: Gives the policy, proxy, time limits and clock. By default, a new one with no pins.
    ///   - baseURL: An https URL in place of Apple's, without `/v1`.
    public init(
        credentials: DeviceCheckCredentials, environment: AppAttestEnvironment, client: PinnedClient? = nil,
        baseURL: URL? = nil
    ) throws {
        service = try AppleService(
            host: environment == .production ? "data.appattest.apple.com" : "data-development.appattest.apple.com",
            baseURL: baseURL, scheme: "", credentials: credentials, client: client)
    }

    /// Where calls go.
    public var baseURL: URL { service.baseURL }

    /// Sends a key's latest receipt. The new one is not verified here: give it to `DeviceVerifier`.
    public func refresh(receipt: Data) async throws -> ReceiptRefresh {
        guard (1...AppleService.sizeLimit).contains(receipt.count) else {
            throw DeviceCheckError(.badRequest, "a receipt has 1 byte to 64 KiB, and this has \(receipt.count)")
        }
        let reply: PinnedResponse = try await service.post("v1/attestationData", type: "text/plain", retry: retry) {
            _ in
            receipt.base64EncodedData()
        }
        switch reply.status {
        case 304: return ReceiptRefresh(outcome: .tooEarly, receipt: nil)
        case 404: return ReceiptRefresh(outcome: .noData, receipt: nil)
        case 200:
            // A few plain words can be base64 too, but a receipt starts as an ASN.1 sequence.
            let text: Data = reply.body.filter { $0 != 0x0a && $0 != 0x0d }
            guard let fresh = Data(base64Encoded: text), fresh.first == 0x30 else { throw DeviceCheckError(reply) }
            return ReceiptRefresh(outcome: .refreshed, receipt: fresh)
        default: throw DeviceCheckError(reply)
        }
    }
}

/// Apple's answer to a request for a new receipt.
public struct ReceiptRefresh: Hashable, Sendable {
    /// The kind of an answer. Later releases may add kinds.
    public struct Outcome: Hashable, Sendable, CustomStringConvertible {
        /// The outcome's name, such as `too-early`.
        public let description: String

        /// There is a new receipt.
        public static let refreshed: Self = .init(description: "refreshed")
        /// The old receipt's "not before" time has not come. Keep it, and ask again then.
        public static let tooEarly: Self = .init(description: "too-early")
        /// Apple has no data for the receipt.
        public static let noData: Self = .init(description: "no-data")
    }

    /// What Apple answered.
    public let outcome: Outcome
    /// The new receipt, not yet verified. Nil unless the outcome is `refreshed`.
    public let receipt: Data?
}
