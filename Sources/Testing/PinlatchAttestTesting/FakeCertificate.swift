import FoundationEssentials
import PinlatchDeviceOpenSSL
import PinlatchSupport
import PinlatchTestOpenSSL

/// A certificate and its private key.
package struct FakeCertificate: Sendable {
    package static let authority: [String: String] = [
        "basicConstraints": "critical,CA:TRUE", "keyUsage": "critical,keyCertSign,cRLSign",
    ]
    package static let leaf: [String: String] = [
        "basicConstraints": "critical,CA:FALSE", "keyUsage": "critical,digitalSignature",
    ]
    /// From 1970 to 2200, so that a test may set its clock freely.
    package static let always: DateInterval = .init(
        start: Date(timeIntervalSince1970: 0), duration: 7_258_118_400)

    package let der: Data
    package let parsed: ParsedCertificate
    package let key: AsymmetricKey

    /// With no issuer it signs itself. Extensions are in the notation of x509v3_config(5).
    package init(
        _ name: String, key: AsymmetricKey? = nil, issuer: FakeCertificate?, extensions: [String: String],
        validity: DateInterval = always
    ) throws {
        self.key = try key ?? .generate(.ellipticCurve("P-256"))
        let draft = try CertificateDraft(key: self.key, issuer: issuer?.parsed)
        try draft.addToSubject("CN", name)
        try draft.setSerialNumber(Data(bigEndian: .random(in: 1 ... .max), width: 8))
        try draft.setValidity(from: validity.start, to: validity.end)
        for (name, value) in extensions.sorted(by: <) { try draft.addExtension(name, value) }
        der = try draft.signed(by: issuer?.key ?? self.key, digest: "SHA256", usesPSS: false)
        parsed = try ParsedCertificate(der: der)
    }
}

extension AttestationSetupError {
    /// Keeps the wrapper target's error type, which users can't name, from reaching them.
    static func wrapping<Result>(_ body: () throws -> Result) throws(Self) -> Result {
        do { return try body() } catch { throw Self("\(error)") }
    }
}
