import PinlatchTestOpenSSL

/// Whether a test server asks clients for a certificate.
public struct ClientCertificateDemand: Sendable {
    let clients: ServingContext.Clients

    /// It doesn't ask.
    public static let none: Self = Self(clients: .unasked)

    /// It asks, and goes on with any certificate or none.
    public static let request: Self = Self(clients: .asked)

    /// It fails the handshake unless the client shows a valid chain under one of these roots.
    public static func require(_ roots: [X509Certificate]) -> Self {
        Self(clients: .required(roots: roots.map(\.der)))
    }
}

extension TLSChannel {
    var clientCertificates: [X509Certificate] { clientChain.compactMap { try? X509Certificate(der: $0) } }
}
