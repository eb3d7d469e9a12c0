import FoundationEssentials
import PinlatchKeys

/// One of Apple's services refused a call, or gave a reply that can't be used.
///
/// It repeats nothing of the request or of the reply's body, so it never holds a device token, a receipt or a JWT.
public struct DeviceCheckError: PinlatchError, Hashable {
    /// The kind of a failure. Later releases may add kinds.
    public struct Code: NamedCode {
        /// The code's name, such as `rate-limited`.
        public let rawValue: String

        /// The code with this name.
        public init(rawValue: String) { self.rawValue = rawValue }

        /// The device's token is not valid. Only this code speaks against the device.
        public static let badDeviceToken: Self = .init(rawValue: "bad-device-token")
        /// The receipt is of the other environment.
        public static let wrongEnvironment: Self = .init(rawValue: "wrong-environment")
        /// Another part of the request is not valid, such as its time or its receipt.
        public static let badRequest: Self = .init(rawValue: "bad-request")
        /// Apple does not take the credentials, or they are not those of the receipt's team.
        public static let unauthorized: Self = .init(rawValue: "unauthorized")
        /// The credentials don't allow the call.
        public static let forbidden: Self = .init(rawValue: "forbidden")
        /// There were too many calls.
        public static let rateLimited: Self = .init(rawValue: "rate-limited")
        /// The service is in trouble.
        public static let unavailable: Self = .init(rawValue: "unavailable")
        /// The reply is too large, is a redirect, or is none that Apple documents.
        public static let badReply: Self = .init(rawValue: "bad-reply")
    }

    /// The kind of failure.
    public let code: Code
    /// The reply's status. Nil if nothing was sent, or the reply was too large.
    public let status: Int?
    /// The wait that the reply's `Retry-After` asks for, if it is given in seconds.
    public let retryAfter: Duration?
    /// The cause and the mend, in one line.
    public let reason: String

    init(_ code: Code, _ reason: String, reply: PinnedResponse? = nil) {
        self.code = code
        self.reason = reason
        status = reply?.status
        retryAfter = reply?.headers["Retry-After"].flatMap { UInt32($0) }.map { .seconds($0) }
    }

    /// For a reply that the call has no use for.
    init(_ reply: PinnedResponse) {
        // Apple tells its 400s apart only by their text, whose wording varies.
        let text: String = reply.plainText
        let (code, reason): (Code, String) =
            switch reply.status {
            case 400 where text.contains("device token"):
                (.badDeviceToken, "Apple refused the device's token; ask for a new one, and check the environment")
            case 400 where text.contains("environment"):
                (.wrongEnvironment, "the receipt is of the other environment; send it to that one")
            case 400 where text.contains("authorization token"), 401:
                (.unauthorized, "Apple refused the JWT; check the key, its ID, the team's ID and this machine's clock")
            case 400: (.badRequest, "Apple refused the request; check what was sent, and this machine's clock")
            case 403: (.forbidden, "Apple forbids the call; check that DeviceCheck is enabled for the key")
            case 429: (.rateLimited, "Apple has had too many calls; try later")
            case 500...599: (.unavailable, "Apple's service is in trouble; try later")
            default: (.badReply, "the reply is none that Apple documents for this call; check the base URL")
            }
        self.init(code, reason, reply: reply)
    }

    /// The code, the status and the cause.
    public var description: String { "failed (\(code)): " + (status.map { "status \($0): " } ?? "") + reason }
}

extension ReceivedResponse<Data> {
    /// The body in lower case, without the space around it.
    var plainText: String {
        String(decoding: body, as: UTF8.self).trimmed.lowercased()
    }
}
