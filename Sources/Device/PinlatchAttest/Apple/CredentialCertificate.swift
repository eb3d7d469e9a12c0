import FoundationEssentials
import PinlatchDeviceOpenSSL

/// What Apple says of a key and its device, in an attestation's leaf.
package struct CredentialCertificate {
    package static let nonceOID: String = "1.2.840.113635.100.8.2"
    package static let accessPolicyOID: String = "1.2.840.113635.100.8.6"
    package static let systemOID: String = "1.2.840.113635.100.8.7"
    /// The policy of a key on a Mac that has System Integrity Protection and Full Security.
    package static let macAccessPolicy: String =
        "MEAMAjExMDowCQwCb2uhAwEB/zAJDAJvYaEDAQH/MAsMBG9kZWyhAwEB/zAVDARvc2duoAYMBHJzZWMwBaYDAgEB"

    let publicKey: DevicePublicKey
    let nonce: Data?
    let accessPolicy: Data?
    let platform: String?
    let osVersion: String?

    package init(_ leaf: ParsedCertificate) throws(AttestationFailure) {
        publicKey = try DevicePublicKey(certifiedBy: leaf)
        nonce = try Self.field(1, of: Self.nonceOID, in: leaf)
        accessPolicy = try Self.field(3, of: Self.accessPolicyOID, in: leaf)
        platform = try Self.field(1026, of: Self.systemOID, in: leaf).map { String(decoding: $0, as: UTF8.self) }
        osVersion = try Self.field(1400, of: Self.systemOID, in: leaf).map { String(decoding: $0, as: UTF8.self) }
    }

    /// A leaf that names no platform, but has a policy, is held to the Mac's.
    func checkAccessPolicy() throws(AttestationFailure) {
        guard platform == "macosx" || (platform == nil && accessPolicy != nil) else { return }
        guard accessPolicy?.base64EncodedString() == Self.macAccessPolicy else {
            throw AttestationFailure(
                .accessPolicy,
                "the Mac's key lacks the required access policy; turn on System Integrity Protection and Full Security")
        }
    }

    /// Each of Apple's extensions is a SEQUENCE of explicitly tagged fields. Those read here hold an OCTET STRING.
    private static func field(_ tag: Int, of oid: String, in leaf: ParsedCertificate) throws(AttestationFailure)
        -> Data?
    {
        let values: [Data] = leaf.values(ofExtension: oid)
        guard let value = values.first else { return nil }
        guard values.count == 1, let fields = DERElement.only(.sequence, in: value)?.children else {
            throw .malformed("the leaf's extension \(oid) is repeated, or is not a sequence")
        }
        let matches: [DERElement] = fields.filter { !$0.isUniversal && $0.tag == tag }
        guard let match = matches.first else { return nil }
        guard matches.count == 1, let string = DERElement.only(.octetString, in: match.contents) else {
            throw .malformed("field \(tag) of the leaf's extension \(oid) is repeated, or is not a string")
        }
        return Data(string.contents)
    }
}

extension DevicePublicKey {
    init(certifiedBy certificate: ParsedCertificate) throws(AttestationFailure) {
        do { try self.init(derRepresentation: certificate.subjectPublicKeyInfo()) } catch {
            throw .malformed("the attested key is not a P-256 key")
        }
    }
}
