import CPinlatchOpenSSL
import FoundationEssentials

/// A client's certificates and key, ready for a handshake.
package final class ClientCredential: Sendable {
    /// A `DigestSigner` that gives up at a deadline.
    package typealias Signer = @Sendable (_ digest: Data, _ deadline: ContinuousClock.Instant) throws -> Data

    package enum Key: Sendable {
        case inMemory(AsymmetricKey)
        case elsewhere(Signer)
    }

    private let certificate: ParsedCertificate
    private let intermediates: [ParsedCertificate]
    private let key: Key

    /// Fails if a handshake would: OpenSSL holds a client's own chain to its security level too.
    package init(certificate: ParsedCertificate, intermediates: [ParsedCertificate], key: Key) throws(OpenSSLError) {
        self.certificate = certificate
        self.intermediates = intermediates
        self.key = key
        let context: OpaquePointer = try require(SSL_CTX_new(TLS_client_method()), "make a TLS context")
        defer { SSL_CTX_free(context) }
        SSL_CTX_set_security_level(context, 2)
        let trial: OpaquePointer = try require(SSL_new(context), "make a TLS context")
        defer { SSL_free(trial) }
        try present(on: ClientConnection(borrowing: trial), until: .now) { _ in }
    }

    /// Makes this the answer to the server's request for a certificate.
    package func present(
        on connection: ClientConnection, until deadline: ContinuousClock.Instant,
        onSigningFailure: @escaping (String) -> Void
    )
        throws(OpenSSLError)
    {
        let signer: AsymmetricKey =
            switch key {
            case .inMemory(let key): key
            case .elsewhere(let sign):
                try .signingElsewhere(for: certificate, by: { try sign($0, deadline) }, onFailure: onSigningFailure)
            }
        let stack = try CertificateStack(intermediates)
        defer { withExtendedLifetime((signer, stack)) {} }
        try check(
            SSL_use_cert_and_key(connection.pointer, certificate.pointer, signer.pointer, stack.pointer, 1),
            "use the client certificate")
    }
}
