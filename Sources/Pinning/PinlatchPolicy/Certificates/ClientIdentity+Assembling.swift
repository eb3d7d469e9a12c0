import PinlatchOpenSSL

extension ClientIdentity {
    /// An identity whose key is elsewhere, such as in a TPM. The first certificate is the client's, on a NIST curve.
    ///
    /// `sign` is called on the client's own thread, which serves no other connection until it returns.
    package init(chain: [X509Certificate], sign: @escaping ClientCredential.Signer) throws(CertificateError) {
        guard let own = chain.first else { throw CertificateError("an identity needs a certificate") }
        let kind: KeyKind = try own.parsedAgain().keyKind
        guard case .ellipticCurve = kind else {
            throw CertificateError("a key that signs elsewhere must be P-256, P-384 or P-521, and this is \(kind)")
        }
        try self.init(own, intermediates: Array(chain.dropFirst()), key: .elsewhere(sign))
    }

    /// Finds the key's certificate in a file's, which tools write in either order.
    package init(among certificates: [X509Certificate], key: AsymmetricKey) throws(CertificateError) {
        var seen: Set<X509Certificate> = []
        var rest: [X509Certificate] = certificates.filter { seen.insert($0).inserted }
        guard rest.count <= Self.chainLimit else {
            throw CertificateError(
                "the client's chain passes the limit of \(Self.chainLimit) certificates; give its own and its issuers only"
            )
        }
        // With a CA's key in place of the client's, the CA's certificate must not be taken for the client's.
        let ends: [X509Certificate] = rest.filter { candidate in
            !rest.contains { $0.issuer == candidate.subject && $0.subject != candidate.subject }
        }
        guard let own = ends.first(where: { (try? key.belongs(to: $0.parsedAgain())) == true }) else {
            let name: String = (ends.first ?? rest.first)?.subject ?? ""
            throw CertificateError(
                "the private key is not the key of the certificate \(name); give the key that it was issued for")
        }
        rest.removeAll { $0 == own }
        var issuers: [X509Certificate] = []
        while let next = rest.firstIndex(where: { $0.subject == (issuers.last ?? own).issuer }) {
            issuers.append(rest.remove(at: next))
        }
        try self.init(own, intermediates: issuers + rest, key: .inMemory(key))
    }

    private init(_ own: X509Certificate, intermediates: [X509Certificate], key: ClientCredential.Key)
        throws(CertificateError)
    {
        let parsed: ParsedCertificate = try own.parsedAgain()
        guard parsed.keyKind.isAllowed else {
            throw CertificateError(
                "the client's key is not allowed: \(parsed.keyKind); it needs RSA of 2048 bits or more, P-256, P-384, "
                    + "P-521 or Ed25519")
        }
        let credential: ClientCredential
        do {
            credential = try ClientCredential(
                certificate: parsed, intermediates: intermediates.map { try $0.parsedAgain() }, key: key)
        } catch {
            throw CertificateError("\(error); its chain needs signatures with SHA-256 or stronger, and no weak key")
        }
        self.init(certificate: own, intermediates: intermediates, credential: credential)
    }

    private static let chainLimit: Int = 16
}

extension X509Certificate {
    fileprivate func parsedAgain() throws(CertificateError) -> ParsedCertificate {
        do { return try ParsedCertificate(der: der) } catch { throw CertificateError("\(error)") }
    }
}
