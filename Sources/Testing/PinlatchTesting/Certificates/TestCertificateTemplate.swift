import FoundationEssentials
import PinlatchSupport
import PinlatchTestOpenSSL

/// The fields of a certificate that is about to be signed. Nothing checks that they make sense.
///
///     try authority.issue(for: "api.example.com") { $0.extensions["extendedKeyUsage"] = "clientAuth" }
public struct TestCertificateTemplate: Sendable {
    /// The subject's attributes in order, such as `[("O", "Example"), ("CN", "api.example.com")]`. May be empty.
    public var subject: [(attribute: String, value: String)]
    /// The DNS names and IP addresses. With none, the extension is left out; with no subject, it is critical.
    public var names: [String]
    /// The serial number, big-endian. Random by default.
    public var serialNumber: Data = .init([0x40] + (0..<15).map { _ in UInt8.random(in: .min ... .max) })
    /// Extensions by name or OID, in the notation of OpenSSL's x509v3_config(5). Assign nil to leave one out.
    ///
    /// For example, `"nameConstraints": "critical,permitted;DNS:example.com"`, or `"1.2.3.4": "DER:0500"` for any
    /// bytes. A `subjectAltName` here takes the place of `names`.
    public var extensions: [String: String]
    /// A certificate whose subject, alternative names and serial number are copied, in place of those above.
    public var imitating: X509Certificate?
    /// The logs whose SCTs are embedded.
    public var logs: [TestLog] = []

    static func leaf(names: [String]) -> Self {
        Self(
            subject: [("CN", names.first ?? "Pinlatch test leaf")], names: names,
            extensions: [
                "basicConstraints": "critical,CA:FALSE", "keyUsage": "critical,digitalSignature",
                "extendedKeyUsage": "serverAuth", "subjectKeyIdentifier": "hash",
            ])
    }

    /// Unnamed authorities get different names, so that one is never taken for another while a path is built.
    static func authority(name: String?) -> Self {
        Self(
            subject: [("CN", name ?? "Pinlatch test CA \(UUID().uuidString.prefix(8))")], names: [],
            extensions: [
                "basicConstraints": "critical,CA:TRUE", "keyUsage": "critical,keyCertSign,cRLSign",
                "subjectKeyIdentifier": "hash",
            ])
    }

    /// Signs with the certificate's own key if `issuer` is nil.
    func certificate(
        for key: TestKey, issuer: TestAuthority?, signature: TestSignature, validity: TestValidity,
        subjectOf namesake: X509Certificate? = nil, configure: (inout Self) -> Void
    ) throws(TestKitError) -> X509Certificate {
        var fields: Self = self
        if issuer != nil { fields.extensions["authorityKeyIdentifier"] = "keyid,issuer" }
        if !names.isEmpty, key.material.isRSA {
            // Suites without forward secrecy encrypt to the key.
            fields.extensions["keyUsage"]? += ",keyEncipherment"
        }
        configure(&fields)
        return try TestKitError.wrapping {
            let draft = try CertificateDraft(
                key: key.material, issuer: issuer.map { try ParsedCertificate(der: $0.certificate.der) })
            try draft.setValidity(from: validity.notBefore, to: validity.notAfter)
            try fields.writeNames(to: draft)
            if let namesake, fields.subject.isEmpty { try draft.copySubject(of: ParsedCertificate(der: namesake.der)) }
            // Backwards, so that the subject's key identifier is there when a self-signed authority's asks for it.
            for (name, value) in fields.extensions.sorted(by: >) { try draft.addExtension(name, value) }
            let signer: TestKey = issuer?.key ?? key
            func signed() throws -> Data {
                try draft.signed(by: signer.material, digest: signature.digest, usesPSS: signature.usesPSS)
            }
            if !fields.logs.isEmpty {
                // What a log signs is the certificate as it stands before the SCTs go in (RFC 6962 §3.2).
                let body: Data = try CertificateFields(signed()).toBeSigned
                let scts: [Data] = try fields.logs.map { try $0.sct(forPrecertificate: body, issuerKey: signer.hash) }
                try draft.addExtension("ct_precert_scts", DER.notation(DER.octets(TestLog.sctList(scts))))
            }
            return try X509Certificate(der: signed())
        }
    }

    private func writeNames(to draft: CertificateDraft) throws {
        let needsNames: Bool = extensions["subjectAltName"] == nil
        if let imitating {
            let original = try ParsedCertificate(der: imitating.der)
            try draft.copySubject(of: original)
            try draft.copySerialNumber(of: original)
            if needsNames { try draft.copyAlternativeNames(of: original) }
        } else {
            for (attribute, value) in subject { try draft.addToSubject(attribute, value) }
            try draft.setSerialNumber(serialNumber)
            if needsNames, !names.isEmpty { try draft.addAlternativeNames(names, isCritical: subject.isEmpty) }
        }
    }
}
