import FoundationEssentials

/// Why an update was not taken. Nothing of it is in force.
public struct UpdateRejection: PinlatchError, Hashable {
    /// The kind of fault. More may be added.
    public struct Code: NamedCode {
        /// A stable name, such as `bad-signature`.
        public let rawValue: String

        /// Makes a code from its name.
        public init(rawValue: String) { self.rawValue = rawValue }

        /// It is not a DSSE envelope around a policy.
        public static let malformed: Code = .init(rawValue: "malformed")
        /// None of the bundled policy's signing keys signed it as it stands.
        public static let badSignature: Code = .init(rawValue: "bad-signature")
        /// Its `Updates > URL` is not the bundled policy's.
        public static let wrongApp: Code = .init(rawValue: "wrong-app")
        /// Its `Serial` is no higher than the one in force.
        public static let notNewer: Code = .init(rawValue: "not-newer")
        /// Its `Expires` has passed.
        public static let expired: Code = .init(rawValue: "expired")
        /// Its policy doesn't load, names a local file, or has no `Expires`.
        public static let invalidPolicy: Code = .init(rawValue: "invalid-policy")
        /// The stored update is there, and can't be read or used. The bundled policy does not take its place.
        public static let unreadable: Code = .init(rawValue: "unreadable")
        /// A later release stored the update, in a format that this one does not know.
        package static let laterFormat: Code = .init(rawValue: "later-format")
    }

    /// The kind of fault.
    public let code: Code
    /// The update's serial, if it gives one. Always nil until the signature is known to be good.
    public let serial: Int?
    /// What is wrong, and how to mend it.
    public let description: String

    /// Makes up an error, as a middleware or a test may.
    public init(_ code: Code, serial: Int? = nil, _ description: String) {
        self.code = code
        self.serial = serial
        self.description = description
    }
}
