import FoundationEssentials
import PinlatchSupport

/// Something that an app may want to log or count. It holds nothing of a request but the host.
public struct TrustEvent: Sendable, CustomStringConvertible {
    /// What happened. Later releases may add kinds.
    public struct Kind: RawRepresentable, Hashable, Sendable, CustomStringConvertible {
        /// The kind's name, such as `pins-expired`.
        public let rawValue: String

        /// The kind with this name.
        public init(rawValue: String) {
            self.rawValue = rawValue
        }

        /// The same text as `rawValue`.
        public var description: String { rawValue }

        /// A server's chain passed. The client raises this for a connection, not for each request on it.
        public static let accepted: Self = Self(rawValue: "accepted")
        /// A connection or a request was refused.
        public static let refused: Self = Self(rawValue: "refused")
        /// A rule in report-only mode failed, and the connection was let through.
        public static let reportOnlyFailure: Self = Self(rawValue: "report-only-failure")
        /// Every pin of a set has ended, whether the host is now refused or unpinned.
        public static let pinsExpired: Self = Self(rawValue: "pins-expired")
        /// A host requires Certificate Transparency, and the log list is over 70 days old, undated or dated ahead.
        public static let staleLogList: Self = Self(rawValue: "stale-log-list")
        /// A signed update came into force, from the network or from the stored copy.
        public static let updateTaken: Self = Self(rawValue: "update-taken")
        /// A check for updates failed, or an update was no good. Nothing changed.
        public static let updateRejected: Self = Self(rawValue: "update-rejected")
        /// The update in force is past its `Expires`. It stays in force.
        public static let updateExpired: Self = Self(rawValue: "update-expired")
        /// There is no usable state folder, or an update that is in force could not be written to it.
        public static let updateNotStored: Self = Self(rawValue: "update-not-stored")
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

    /// The kind and the message.
    public var description: String { "\(kind): \(message)" }
}

extension TrustEvent {
    /// The handler that applies until an app sets its own. It writes each event that leaves a host less protected to
    /// standard error, once in the life of the process.
    public static let warnOnce: @Sendable (TrustEvent) -> Void = { event in
        if let line = warnings.withLock({ $0.line(for: event) }) { _ = Data(line.utf8).write(toDescriptor: 2) }
    }

    private static let warnings: Locked<WarningLedger> = Locked(WarningLedger())
}

/// Remembers which warnings have been given.
package struct WarningLedger {
    /// Past this many it starts afresh: saying a thing twice is better than saying a new one never.
    package static let capacity: Int = 4096
    private static let weakening: Set<TrustEvent.Kind> = [
        .pinsExpired, .reportOnlyFailure, .staleLogList, .updateRejected, .updateExpired, .updateNotStored,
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
