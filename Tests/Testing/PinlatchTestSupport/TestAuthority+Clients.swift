import Foundation
import PinlatchTesting

extension TestAuthority {
    /// Issues a certificate for a client, with the subject `CN=device`.
    package func issueClient(key: TestKey? = nil, signature: TestSignature = .sha256, validity: TestValidity = .current)
        throws -> TestIdentity
    {
        try issue(for: "device", key: key, signature: signature, validity: validity) {
            $0.extensions["extendedKeyUsage"] = "clientAuth"
        }
    }
}

extension ClientIdentity {
    package init(reading identity: TestIdentity) throws(CertificateError) {
        try self.init(certificates: Data(identity.chainPEM.utf8), privateKey: identity.key.der)
    }
}
