import FoundationEssentials
import PinlatchDeviceOpenSSL
import PinlatchPolicy

extension ClientIdentity {
    /// An identity for mutual TLS whose private key is a device key.
    ///
    /// Each new connection takes one signature. The client's other transfers wait while it is made, so it
    /// goes ahead of other calls that wait for the TPM, and gives up at the request's time limit.
    ///
    /// - Parameters:
    ///   - certificates: The certificate that was issued for the key, and any intermediates.
    ///   - key: The key.
    public init(certificates: [X509Certificate], key: DeviceKey) throws(CertificateError) {
        guard let own = certificates.first(where: { key.publicKey.isKey(of: $0) }) else {
            throw CertificateError(
                "none of the certificates is for this device key; give the one that was issued for its request")
        }
        try self.init(chain: [own] + certificates.filter { $0 != own }) { [holder = key.holder] digest, deadline in
            try holder.urgentSignature(ofDigest: digest, until: deadline)
        }
    }
}

extension DevicePublicKey {
    fileprivate func isKey(of certificate: X509Certificate) -> Bool {
        (try? DevicePublicKey(derRepresentation: ParsedCertificate(der: certificate.der).subjectPublicKeyInfo()))
            == self
    }
}
