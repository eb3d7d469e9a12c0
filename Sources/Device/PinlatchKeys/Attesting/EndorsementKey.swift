import FoundationEssentials
import PinlatchDeviceOpenSSL
import PinlatchSupport

/// The public half of an endorsement key. However it was encoded, one key has one `subjectPublicKeyInfo`.
package struct EndorsementKey: Sendable, Equatable {
    package let kind: EndorsementKind
    package let key: AsymmetricKey
    package let subjectPublicKeyInfo: Data

    package init(subjectPublicKeyInfo der: Data) throws {
        let read = try AsymmetricKey(subjectPublicKeyInfo: der)
        guard let kind = EndorsementKind.all.first(where: { $0.description == read.kind.description }) else {
            throw MalformedBytes("the endorsement key is \(read.kind), not RSA 2048, P-256 or P-384")
        }
        guard kind == .rsa2048 else {
            try self.init(kind, number: read.publicPoint())
            return
        }
        let fresh: Data = try read.subjectPublicKeyInfo()
        try self.init(kind, number: fresh.dropFirst(Self.rsaHead.count).prefix(256))
        guard fresh == subjectPublicKeyInfo else {
            throw MalformedBytes("the endorsement key is not plain RSA with the exponent 65537")
        }
    }

    /// From a modulus or an uncompressed point.
    init(_ kind: EndorsementKind, number: Data) throws {
        self.kind = kind
        key =
            try kind.curve.map { try AsymmetricKey(curve: $0.name, point: number) }
            ?? AsymmetricKey(subjectPublicKeyInfo: Self.rsaHead + number + Self.rsaTail)
        subjectPublicKeyInfo = try key.subjectPublicKeyInfo()
    }

    package static func == (left: Self, right: Self) -> Bool { left.subjectPublicKeyInfo == right.subjectPublicKeyInfo }

    /// All of a SubjectPublicKeyInfo before a modulus of 2,048 bits, and the exponent after it (RFC 3279 §2.3.1).
    private static var rsaHead: Data {
        Data([
            0x30, 0x82, 0x01, 0x22, 0x30, 0x0d, 0x06, 0x09, 0x2a, 0x86, 0x48, 0x86, 0xf7, 0x0d, 0x01, 0x01, 0x01, 0x05,
            0x00, 0x03, 0x82, 0x01, 0x0f, 0x00, 0x30, 0x82, 0x01, 0x0a, 0x02, 0x82, 0x01, 0x01, 0x00,
        ])
    }
    private static let rsaTail: Data = .init([0x02, 0x03, 0x01, 0x00, 0x01])
}
