import CPinlatchOpenSSL

/// A `STACK_OF(X509)` that keeps its certificates alive.
package final class CertificateStack {
    package let pointer: OpaquePointer
    private let certificates: [ParsedCertificate]

    package init(_ certificates: [ParsedCertificate]) throws(OpenSSLError) {
        self.certificates = certificates
        pointer = try require(pinlatch_sk_X509_new(), "allocate a list of certificates")
        for certificate in certificates {
            try check(pinlatch_sk_X509_push(pointer, certificate.pointer), "list a certificate")
        }
    }

    deinit { pinlatch_sk_X509_free(pointer) }

    /// The certificates of a stack that OpenSSL owns.
    package static func contents(of stack: OpaquePointer?) -> [ParsedCertificate] {
        (0..<max(0, pinlatch_sk_X509_num(stack))).compactMap { index in
            pinlatch_sk_X509_value(stack, index).map(ParsedCertificate.init(retaining:))
        }
    }
}
