import FoundationEssentials
import PinlatchOpenSSL
import PinlatchSupport

/// A `SignedCertificateTimestampList` (RFC 6962 §3.3), split into SCTs that are not yet read.
struct TimestampList {
    /// Bounds the signatures that a server can make us verify. Each route has its own, so none can crowd out another.
    static let limit: Int = 32
    private static let stapleExtension: String = "1.3.6.1.4.1.11129.2.4.5"

    private(set) var members: [Data] = []
    /// How many SCTs came after the limit.
    private(set) var surplus: Int = 0

    init(_ encoding: Data) throws(MalformedBytes) {
        var outer = WireReader(encoding, of: "the list")
        var reader = WireReader(try outer.sized(), of: "the list's last SCT")
        try outer.expectEnd()
        guard !reader.isAtEnd else { throw MalformedBytes("the list is empty") }
        while !reader.isAtEnd {
            let member: Data = try reader.sized()
            if members.count < Self.limit { members.append(member) } else { surplus += 1 }
        }
    }

    /// Certificates and OCSP responses wrap the list in an OCTET STRING.
    init(extensionValue: Data) throws(MalformedBytes) {
        guard let elements = DERElement.sequence(in: extensionValue), elements.count == 1,
            let string = elements.first, string.encoding.first == 0x04
        else { throw MalformedBytes("the list is not in one OCTET STRING") }
        try self.init(string.contents)
    }

    /// The list in a staple's answer about the leaf; nil if that answer has none.
    init?(inStaple der: Data, for leaf: ParsedCertificate, issuer: ParsedCertificate) throws {
        let answers: [OCSPResponse.SingleResponse] = try OCSPResponse(der: der).singleResponses(
            for: leaf, issuer: issuer)
        guard !answers.isEmpty else { throw MalformedBytes("the staple is about another certificate") }
        guard let value = answers.compactMap({ $0.extensionValue(oid: Self.stapleExtension) }).first else { return nil }
        try self.init(extensionValue: value)
    }
}
