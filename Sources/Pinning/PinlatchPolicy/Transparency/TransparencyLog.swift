import FoundationEssentials

/// A Certificate Transparency log, as a log list describes it.
public struct TransparencyLog: Hashable, Sendable {
    /// A stage in the life of a log. One that this version doesn't know keeps its name, and its log never counts.
    public struct State: NamedCode {
        /// The name in a log list.
        public let rawValue: String

        /// Takes the name in a log list.
        public init(rawValue: String) { self.rawValue = rawValue }

        /// Has applied to be trusted.
        public static let pending: State = .init(rawValue: "pending")
        /// Trusted, though not yet by every client.
        public static let qualified: State = .init(rawValue: "qualified")
        /// Trusted.
        public static let usable: State = .init(rawValue: "usable")
        /// Closed to new certificates, and trusted for what it logged before.
        public static let readOnly: State = .init(rawValue: "readonly")
        /// Trusted only for what it logged before it retired.
        public static let retired: State = .init(rawValue: "retired")
        /// Not trusted.
        public static let rejected: State = .init(rawValue: "rejected")
    }

    /// Someone who ran the log before its present operator.
    public struct PreviousOperator: Hashable, Sendable {
        /// The operator's name.
        public let name: String
        /// When it handed the log on.
        public let endTime: Date

        package init(name: String, endTime: Date) {
            self.name = name
            self.endTime = endTime
        }
    }

    /// The SHA-256 hash of `key` (RFC 6962 §3.2).
    public let id: Data
    /// The DER SubjectPublicKeyInfo of its signing key.
    public let key: Data
    /// Its description in the list.
    public let name: String
    /// Who runs it now.
    public let operatorName: String
    /// Its state, or nil if the list gives none.
    public let state: State?
    /// When it entered that state, if the list says.
    public let stateSince: Date?
    /// Who ran it before, earliest first.
    public let previousOperators: [PreviousOperator]
    /// When the certificates that it takes expire, or nil if at any time. Empty if the list's value is unreadable.
    public let temporalInterval: Range<Date>?

    package init(
        id: Data, key: Data, name: String, operatorName: String, state: State?, stateSince: Date?,
        previousOperators: [PreviousOperator] = [], temporalInterval: Range<Date>? = nil
    ) {
        self.id = id
        self.key = key
        self.name = name
        self.operatorName = operatorName
        self.state = state
        self.stateSince = stateSince
        self.previousOperators = previousOperators.sorted { $0.endTime < $1.endTime }
        self.temporalInterval = temporalInterval
    }

    /// Google published the private keys of the two "mimic" logs, so anyone can sign for them.
    package static func isMimic(id: Data) -> Bool {
        ["9EGV1vAOLbVUNcrdV3iS5T4VrUFwWPh44U/2uRh0FYk=", "si9+3rWvav5QPeBAgbLXTBJThJL+3yyypSZQPO9TztI="]
            .contains(id.base64EncodedString())
    }

    /// Who ran the log at a given time.
    public func operatorName(at time: Date) -> String {
        previousOperators.first { time < $0.endTime }?.name ?? operatorName
    }
}
