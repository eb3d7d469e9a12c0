import Foundation
import PinlatchAttestTesting
import PinlatchDeviceOpenSSL

/// A maker's CA that certifies whatever a test asks, for the checks that need no TPM.
struct TPMMaker {
    static let profile: [String: String] = [
        "basicConstraints": "critical,CA:FALSE", "keyUsage": "critical,keyAgreement",
        "extendedKeyUsage": "2.23.133.8.1",
    ]

    let root: X509Certificate
    private let authority: FakeCertificate

    init() throws {
        authority = try FakeCertificate("Maker", issuer: nil, extensions: FakeCertificate.authority)
        root = try X509Certificate(der: authority.der)
    }

    func introduction(
        _ key: AsymmetricKey? = nil, extensions: [String: String] = profile,
        validity: DateInterval = FakeCertificate.always
    ) throws -> EnrolmentIntroduction {
        let leaf = try FakeCertificate(
            "EK", key: key, issuer: authority, extensions: extensions, validity: validity)
        let point: Data = try AsymmetricKey.generate(.ellipticCurve("P-256")).publicPoint().dropFirst()
        let head = Data(shorts: [0x23, 0x0b, 0x0005, 0x0472, 0, 0x10, 0x18, 0x0b, 0x03, 0x10])
        return EnrolmentIntroduction(
            endorsementKey: try leaf.key.subjectPublicKeyInfo(),
            attestationKey: head + point.prefix(32).sized + point.suffix(32).sized, certificates: [leaf.der])
    }
}
