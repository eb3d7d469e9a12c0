import FoundationEssentials
import PinlatchDeviceOpenSSL

/// All that is known of an item, except its value.
public struct KeychainItem: Hashable, Sendable {
    /// What an item holds. Later releases may add kinds.
    public struct Kind: Hashable, Sendable, CustomStringConvertible {
        /// Its name, such as `password`.
        public let description: String

        /// A password or a token.
        public static let password: Self = .init(description: "password")
        /// A key's bytes.
        public static let key: Self = .init(description: "key")
        /// A `DeviceKey`.
        public static let deviceKey: Self = .init(description: "device-key")
        /// One certificate.
        public static let certificate: Self = .init(description: "certificate")
        /// A client's certificates and their private key.
        public static let identity: Self = .init(description: "identity")

        package static let all: [Self] = [password, key, deviceKey, certificate, identity]
    }

    /// Its name, unique in the access group.
    public let name: String
    /// What it holds.
    public let kind: Kind
    /// What it can be found by.
    public internal(set) var attributes: [String: String]
    /// The class whose key it is under.
    var sealedClass: KeychainProtection
    /// When it was added.
    public let created: Date
    /// When it was last changed.
    public internal(set) var modified: Date
    var access: KeychainAccessControl.Method = .unrestricted
    var holdsTPMKey: Bool = false

    /// Its class. That of an item with a PIN or a TPM's key is always device-only.
    public var protection: KeychainProtection { access == .pin || holdsTPMKey ? sealedClass.deviceOnly : sealedClass }

    /// Whether it has a passphrase or PIN of its own.
    public var hasAccessControl: Bool { access != .unrestricted }

    /// Whether its class, its PIN or the key in it ties it to this machine's TPM. Exports leave such items out.
    public var isDeviceOnly: Bool { protection.isDeviceOnly }

    static let textLimit: Int = 1024
    static let attributeLimit: Int = 64
    private static let dateLimit: TimeInterval = 2000 * 365 * 86_400

    var terms: [[String]] { KeychainQuery(name: name, kind: kind, attributes: attributes).terms }

    func check() throws(KeychainError) {
        guard (1...Self.textLimit).contains(name.utf8.count) else {
            throw KeychainError(.badArgument, "a name has 1 to \(Self.textLimit) bytes, not \(name.utf8.count)")
        }
        // A comparison of the numbers, since NaN passes for inside a range of dates.
        guard [created, modified].allSatisfy({ abs($0.timeIntervalSinceReferenceDate) <= Self.dateLimit }) else {
            throw KeychainError(.badArgument, "an item's date is no number, or is more than 2,000 years from 2001")
        }
        guard attributes.count <= Self.attributeLimit,
            attributes.allSatisfy({ max($0.key.utf8.count, $0.value.utf8.count) <= Self.textLimit })
        else {
            throw KeychainError(
                .badArgument,
                "an item has at most \(Self.attributeLimit) attributes, with keys and values of at most "
                    + "\(Self.textLimit) bytes")
        }
    }
}

extension KeychainItem {
    var encoded: WipedBytes {
        let texts: [any ContiguousBytes] = [name, kind.description, sealedClass.description].map { Data($0.utf8) }
        let numbers: [any ContiguousBytes] = [
            created.timeIntervalSinceReferenceDate.bitPattern, modified.timeIntervalSinceReferenceDate.bitPattern,
            UInt64(access.rawValue), holdsTPMKey ? 1 : 0,
        ].map(Fields.number)
        let pairs: [any ContiguousBytes] = attributes.flatMap { [Data($0.key.utf8), Data($0.value.utf8)] }
        return Fields.join(texts + numbers + pairs)
    }

    init(decoding bytes: WipedBytes) throws(KeychainError) {
        var fields = Fields(bytes)
        name = try fields.text()
        kind = try fields.choice(among: Kind.all)
        sealedClass = try fields.choice(among: KeychainProtection.all)
        created = Date(timeIntervalSinceReferenceDate: Double(bitPattern: try fields.number()))
        modified = Date(timeIntervalSinceReferenceDate: Double(bitPattern: try fields.number()))
        access = try fields.code()
        holdsTPMKey = try fields.number() != 0
        attributes = [:]
        while !fields.isAtEnd {
            let key: String = try fields.text()
            attributes[key] = try fields.text()
        }
        try check()
    }
}
