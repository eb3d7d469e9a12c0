import FoundationEssentials
import PinlatchSupport

/// The public half of an Ed25519 key that signs updates.
public struct UpdatePublicKey: Hashable, Sendable, CustomStringConvertible {
    /// Its SubjectPublicKeyInfo, in DER.
    public let der: Data

    /// Reads the base64 of a SubjectPublicKeyInfo, as `pinlatch update keygen` prints it.
    public init(_ text: String) throws(InvalidUpdateKey) {
        let der = Data(lenientBase64: text.utf8.filter { !$0.isWhiteSpace })
        guard !text.contains("PRIVATE KEY"), der?.starts(with: Self.privatePrefix) != true else {
            throw InvalidUpdateKey("is a private key, which must stay secret; make a new one, and give its public key")
        }
        guard let der else { throw InvalidUpdateKey("is not base64; \(Self.advice)") }
        try self.init(der: der)
    }

    /// Takes a SubjectPublicKeyInfo in DER.
    public init(der: Data) throws(InvalidUpdateKey) {
        guard der.count == Self.prefix.count + 32, der.starts(with: Self.prefix) else {
            throw InvalidUpdateKey("is not an Ed25519 public key in SubjectPublicKeyInfo form; \(Self.advice)")
        }
        var point: [UInt8] = Array(der.suffix(32))
        point[31] &= 0x7f
        guard !Self.smallOrderPoints.contains(point.hex) else {
            throw InvalidUpdateKey("is a weak key, for which anyone can sign; \(Self.advice)")
        }
        self.der = Data(der)
    }

    /// The key as `SigningKeys` takes it.
    public var description: String { der.base64EncodedString() }

    private static let advice: String = "write the line that `pinlatch update keygen` prints, which starts with MCow"
    /// All that comes before the key itself (RFC 8410 §4 and §7).
    private static let prefix: [UInt8] = [0x30, 0x2a, 0x30, 0x05, 0x06, 0x03, 0x2b, 0x65, 0x70, 0x03, 0x21, 0x00]
    private static let privatePrefix: [UInt8] = [
        0x30, 0x2e, 0x02, 0x01, 0x00, 0x30, 0x05, 0x06, 0x03, 0x2b, 0x65, 0x70,
    ]
    /// The points of order 1, 2, 4 and 8, less the sign bit. OpenSSL takes them, and a placeholder of zeros is one.
    private static let smallOrderPoints: Set<String> = [
        "0000000000000000000000000000000000000000000000000000000000000000",
        "0100000000000000000000000000000000000000000000000000000000000000",
        "26e8958fc2b227b045c3f489f2ef98f0d5dfac05d3c63339b13802886d53fc05",
        "c7176a703d4dd84fba3c0b760d10670f2a2053fa2c39ccc64ec7fd7792ac037a",
        "ecffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f",
        "edffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f",
        "eeffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff7f",
    ]
}

/// A key for signed updates that can't be read, made, written or used. It never holds any part of the key.
public struct InvalidUpdateKey: PinlatchError, Hashable {
    /// What is wrong, and how to mend it.
    public let description: String

    fileprivate init(_ fault: String) { description = "the signing key \(fault)" }

    package init(description: String) { self.description = description }
}

/// Where signed updates come from, and who may sign them: `Pinlatch > Updates`.
public struct UpdateSource: Hashable, Sendable {
    /// The https URL of the update. An update must give the same one, which ties it to this app.
    public var url: URL
    /// The keys that may sign an update.
    public var signingKeys: [UpdatePublicKey]
    /// How many different ones must. The default is 1.
    public var threshold: Int

    /// Makes a source. It is checked when a policy is made with it.
    public init(url: URL, signingKeys: [UpdatePublicKey], threshold: Int = 1) {
        self.threshold = threshold
        self.url = url
        self.signingKeys = signingKeys
    }
}
