import FoundationEssentials
import PinlatchDeviceOpenSSL
import PinlatchPolicy

/// The public half of a P-256 key.
public struct DevicePublicKey: Hashable, Sendable {
    /// The uncompressed point, in 65 bytes.
    public let x963Representation: Data
    package let key: AsymmetricKey

    /// Reads an uncompressed point. One that is not on the curve is an error.
    public init(x963Representation point: Data) throws(KeyError) {
        key = try failing(as: .badKey) { try AsymmetricKey(curve: "P-256", point: point) }
        x963Representation = Data(point)
    }

    /// Reads a SubjectPublicKeyInfo.
    public init(derRepresentation der: Data) throws(KeyError) {
        try self.init(failing(as: .badKey) { try AsymmetricKey(subjectPublicKeyInfo: der) })
    }

    /// Reads text that has one `PUBLIC KEY` block.
    public init(pemRepresentation pem: String) throws(KeyError) {
        try self.init(derRepresentation: Self.der(inPEM: pem))
    }

    package init(_ key: AsymmetricKey) throws(KeyError) {
        guard key.isP256 else { throw KeyError(.badKey, "the key is \(key.kindName); give a P-256 key") }
        try self.init(x963Representation: failing(as: .badKey) { try key.publicPoint() })
    }

    /// The SubjectPublicKeyInfo.
    public var derRepresentation: Data { Self.header + x963Representation }

    /// The SubjectPublicKeyInfo in PEM.
    public var pemRepresentation: String { PEMBlock(label: "PUBLIC KEY", der: derRepresentation).text }

    /// Whether this key made `signature`, an ECDSA signature in DER, of the SHA-256 of `message`.
    public func isValidSignature(_ signature: Data, for message: Data) -> Bool {
        guard let digest = try? message.sha256() else { return false }
        return key.verify(signature, ofDigest: digest)
    }

    /// Two keys are equal when their points are.
    public static func == (left: Self, right: Self) -> Bool { left.x963Representation == right.x963Representation }

    /// Hashes the point.
    public func hash(into hasher: inout Hasher) { hasher.combine(x963Representation) }

    static func der(inPEM pem: String) throws(KeyError) -> Data {
        let blocks: [PEMBlock] = try failing(as: .badKey) { try PEMBlock.blocks(in: Data(pem.utf8)) }
        let keys: [PEMBlock] = blocks.filter { $0.label == "PUBLIC KEY" }
        guard keys.count == 1 else {
            throw KeyError(
                .badKey, "found \(keys.count) PUBLIC KEY blocks; give one, as `pinlatch-device key public` prints it")
        }
        return keys[0].der
    }

    /// All of a P-256 SubjectPublicKeyInfo before its point (RFC 5480 §2).
    static var header: Data {
        Data([
            0x30, 0x59, 0x30, 0x13, 0x06, 0x07, 0x2a, 0x86, 0x48, 0xce, 0x3d, 0x02, 0x01, 0x06, 0x08, 0x2a, 0x86, 0x48,
            0xce, 0x3d, 0x03, 0x01, 0x07, 0x03, 0x42, 0x00,
        ])
    }
}

extension AsymmetricKey {
    var kindName: String { isX25519 ? "X25519" : "\(kind)" }
}

extension DevicePublicKey {
    /// The ID under which a server enrols the key: as in App Attest, the SHA-256 of its point, in base64.
    public var keyID: String {
        get throws(KeyError) { try failing(as: .unavailable) { try x963Representation.sha256().base64EncodedString() } }
    }
}
