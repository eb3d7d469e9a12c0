import FoundationEssentials
import PinlatchSupport

/// Something that an app may want to log or count. It holds nothing of a request but the host.
public struct TrustEvent: Sendable, CustomStringConvertible {
    /// What happened. Later releases may add kinds.
    public struct Kind: NamedCode {
        /// The kind's name, such as `pins-expired`.
        public let rawValue: String

        /// The kind with this name.
        public init(rawValue: String) {
            self.rawValue = rawValue
        }

        /// A server's chain passed. The client raises this for a connection, not for each request on it.
        public static let accepted: Self = .init(rawValue: "accepted")
        /// A connection or a request was refused.
        public static let refused: Self = .init(rawValue: "refused")
        /// A rule in report-only mode failed, and the connection was let through.
        public static let reportOnlyFailure: Self = .init(rawValue: "report-only-failure")
        /// Every pin of a set has ended, whether the host is now refused or unpinned.
        public static let pinsExpired: Self = .init(rawValue: "pins-expired")
        /// A host requires Certificate Transparency, and the log list is over 70 days old, undated or dated ahead.
        public static let staleLogList: Self = .init(rawValue: "stale-log-list")
        /// A server was refused because this machine's clock seems to be behind.
        public static let clockBehind: Self = .init(rawValue: "clock-behind")
        /// A signed update came into force, from the network or from the stored copy.
        public static let updateTaken: Self = .init(rawValue: "update-taken")
        /// A check for updates failed, or an update was no good. Nothing changed.
        public static let updateRejected: Self = .init(rawValue: "update-rejected")
        /// The update in force is past its `Expires`. It stays in force.
        public static let updateExpired: Self = .init(rawValue: "update-expired")
        /// There is no usable state folder, or an update that is in force could not be written to it.
        public static let updateNotStored: Self = .init(rawValue: "update-not-stored")
    }

    /// What happened.
    public let kind: Kind
    /// The host concerned.
    public let host: HostName
    /// What happened, in one line for a log.
    public let message: String
    /// The refusal that was made, or that report-only mode let through.
    public let refusal: Refusal?
    /// What tells this from other events of its kind and host, without the details that change each time.
    package var cause: String

    package init(_ kind: Kind, host: HostName, message: String, refusal: Refusal? = nil) {
        self.kind = kind
        self.host = host
        self.message = message.printable
        self.refusal = refusal
        cause = refusal?.code.rawValue ?? message
    }

    package init(refused refusal: Refusal) {
        self.init(.refused, host: refusal.host, message: "\(refusal.reason) (\(refusal.code))", refusal: refusal)
    }

    /// Nil unless the clock is the refusal's likely cause.
    package init?(clockBehind refusal: Refusal) {
        guard refusal.clockIsBefore != nil else { return nil }
        self.init(.clockBehind, host: refusal.host, message: refusal.reason)
        cause = ""
    }

    /// The kind and the message.
    public var description: String { "\(kind): \(message)" }
}

extension TrustEvent {
    /// The handler that applies until an app sets its own. It writes each event that leaves a host less protected to
    /// standard error, once in the life of the process.
    public static let warnOnce: @Sendable (TrustEvent) -> Void = { event in
        if let line = warnings.withLock({ $0.line(for: event) }) { _ = Data(line.utf8).write(toDescriptor: 2) }
    }

    private static let warnings: Locked<WarningLedger> = .init(WarningLedger())
}

/// Remembers which warnings have been given.
package struct WarningLedger {
    /// Past this many it starts afresh: saying a thing twice is better than saying a new one never.
    package static let capacity: Int = 4096
    private static let weakening: Set<TrustEvent.Kind> = [
        .pinsExpired, .reportOnlyFailure, .staleLogList, .updateRejected, .updateExpired, .updateNotStored,
        .clockBehind,
    ]

    private var given: Set<[String]> = []

    package init() {}

    /// Nil if the event is no warning, or has been given.
    package mutating func line(for event: TrustEvent) -> String? {
        let key: [String] = [event.kind.rawValue, event.host.description, event.cause]
        guard Self.weakening.contains(event.kind), !given.contains(key) else { return nil }
        if given.count >= Self.capacity { given = [] }
        given.insert(key)
        return "Pinlatch: warning: \(event)\n"
    }
}

extension TrustEvent.Kind {
    /// The last pin of a set, or the last of a host's anchors, ends within 30 days.
    public static let pinsEnding: Self = .init(rawValue: "pins-ending")
    /// A CRL that a host passed by is in the last quarter of its life, within 30 days of its end, and none follows it.
    public static let revocationListEnding: Self = .init(rawValue: "revocation-list-ending")
    /// A host passed on a backup pin: one that is listed after the first pin in force, or the last that is left of a
    /// list whose first pin has ended.
    public static let backupPinInUse: Self = .init(rawValue: "backup-pin-in-use")
}
