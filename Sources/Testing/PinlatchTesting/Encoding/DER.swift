import FoundationEssentials
import PinlatchSupport
import PinlatchTestOpenSSL

/// Writes ASN.1 elements. CRLs and staples are put together by hand, since OpenSSL won't make most wrong ones.
enum DER {
    static func element(_ tag: UInt8, _ contents: Data) -> Data { contents.tagged(tag) }

    /// Nil stands for an optional field that is absent.
    static func sequence(_ fields: [Data?]) -> Data { element(0x30, Data(fields.compactMap { $0 }.joined())) }
    static func explicit(_ number: UInt8, _ inner: Data) -> Data { element(0xa0 | number, inner) }
    static func octets(_ bytes: Data) -> Data { element(0x04, bytes) }

    static func enumerated(_ value: UInt8) -> Data { element(0x0a, Data(value > 127 ? [0, value] : [value])) }

    /// Nil if there are none.
    static func extensions(_ values: [String: String], issuer: X509Certificate) throws -> Data? {
        guard !values.isEmpty else { return nil }
        let parsed = try ParsedCertificate(der: issuer.der)
        return sequence(try values.sorted(by: <).map { try IssuedParts.encodedExtension($0, $1, issuer: parsed) })
    }

    /// Any bytes as an extension's value, in the notation of x509v3_config(5).
    static func notation(_ der: Data) -> String {
        "DER:" + der.map { ($0 < 16 ? "0" : "") + String($0, radix: 16) }.joined()
    }
}

extension Data {
    /// The bytes after their length, as a TLS vector (RFC 8446 §3.4).
    func vector(lengthWidth width: Int) throws(TestKitError) -> Data {
        guard count >> (8 * width) == 0 else { throw TestKitError("\(count) bytes are too many for a TLS field") }
        return Data(bigEndian: UInt64(count), width: width) + self
    }
}

extension TestSignature {
    func algorithm(for key: TestKey) throws -> Data {
        try key.material.signatureAlgorithm(digest: digest, usesPSS: usesPSS)
    }

    /// The three fields with which a CRL and a BasicOCSPResponse both begin.
    func fields(signing body: Data, with key: TestKey) throws -> [Data] {
        let value: Data = try key.material.issuedSignature(of: body, digest: digest, usesPSS: usesPSS)
        return [body, try algorithm(for: key), DER.element(0x03, [0] + value)]
    }
}

/// The encoded fields of a certificate that CRLs, staples and SCTs refer to (RFC 5280 §4.1).
struct CertificateFields {
    let toBeSigned: Data
    let serialNumber: Data
    let subject: Data
    /// The key's BIT STRING, without its count of unused bits.
    let keyBits: Data

    init(_ der: Data) throws(TestKitError) {
        guard let body = DERElement.sequence(in: der)?.first?.children?.first,
            let fields = body.children.map({ Array($0.drop { !$0.isUniversal }) }), fields.count >= 6,
            let key = fields[5].children?.last
        else { throw TestKitError("the certificate is not in DER") }
        toBeSigned = body.encoding
        serialNumber = fields[0].encoding
        subject = fields[4].encoding
        keyBits = key.contents.dropFirst()
    }
}
