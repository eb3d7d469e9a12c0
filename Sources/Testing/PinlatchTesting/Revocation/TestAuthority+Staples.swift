import FoundationEssentials

extension TestAuthority {
    /// Makes an OCSP response in DER, for `TestIdentity.staple`.
    ///
    /// - Parameters:
    ///   - leaf: The certificate that it speaks of, as issued by this authority.
    ///   - status: What it says.
    ///   - thisUpdate: When it begins, by default an hour ago.
    ///   - nextUpdate: When it ends, by default in three days. Nil leaves the field out.
    ///   - scts: SCTs to carry, each from `TestLog.sct(for:at:)`.
    ///   - signer: Who signs in this authority's place, such as a `responder()`. Its certificate is sent along.
    ///   - configure: Changes any other field.
    /// - Returns: The response.
    /// - Throws: If a field can't be encoded, or the key can't sign in that way.
    public func staple(
        for leaf: X509Certificate, status: TestCertificateStatus = .good,
        thisUpdate: Date = Date(timeIntervalSinceNow: -3600),
        nextUpdate: Date? = Date(timeIntervalSinceNow: 3 * 86_400), scts: [Data] = [], signer: TestAuthority? = nil,
        configure: (inout TestStapleTemplate) -> Void = { _ in }
    ) throws(TestKitError) -> Data {
        var answer = TestStapleTemplate.Answer(
            certificate: leaf, issuer: certificate, status: status, thisUpdate: thisUpdate, nextUpdate: nextUpdate)
        if !scts.isEmpty { answer.extensions["ct_cert_scts"] = DER.notation(DER.octets(try TestLog.sctList(scts))) }
        var template = TestStapleTemplate(
            answers: [answer], producedAt: thisUpdate, responder: (signer ?? self).certificate,
            certificates: signer.map { [$0.certificate] } ?? [], key: (signer ?? self).key)
        configure(&template)
        return try TestKitError.wrapping { try template.encoded() }
    }

    /// Makes a responder that may sign staples for this authority (RFC 6960 §4.2.2.2).
    public func responder(
        name: String = "Pinlatch test responder", key: TestKey? = nil, signature: TestSignature = .sha256,
        validity: TestValidity = .current, configure: (inout TestCertificateTemplate) -> Void = { _ in }
    ) throws(TestKitError) -> TestAuthority {
        try issue(key: key, signature: signature, validity: validity) {
            $0.subject = [("CN", name)]
            $0.extensions["extendedKeyUsage"] = "OCSPSigning"
            $0.extensions["noCheck"] = "DER:0500"
            configure(&$0)
        }.asAuthority
    }
}
