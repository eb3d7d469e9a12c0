import CPinlatchOpenSSL

/// What the client offers in a handshake. Everything is set here, so the machine's `openssl.cnf` loosens nothing.
package struct HandshakeOffer {
    /// The lowest version, as on the wire.
    package let minimumVersion: Int
    /// The highest version. Only a probe lowers it.
    package var maximumVersion: Int = Int(TLS1_3_VERSION)
    package let requiresForwardSecrecy: Bool
    /// Whether to ask for a stapled OCSP response and SCTs.
    package let requestsEvidence: Bool

    package init(minimumVersion: Int, requiresForwardSecrecy: Bool, requestsEvidence: Bool) {
        self.requestsEvidence = requestsEvidence
        self.minimumVersion = minimumVersion
        self.requiresForwardSecrecy = requiresForwardSecrecy
    }

    func apply(to context: OpaquePointer) throws(OpenSSLError) {
        pinlatch_client_set_options(context)
        // TLS 1.0 and 1.1 sign the handshake with SHA-1, which only level 0 takes. Certificates are judged elsewhere.
        SSL_CTX_set_security_level(context, minimumVersion < TLS1_2_VERSION ? 0 : 2)
        try check(
            pinlatch_client_set_versions(context, Int32(minimumVersion), Int32(maximumVersion)), "set the TLS versions")
        let suites: String = Self.forwardSecretSuites + (requiresForwardSecrecy ? "" : ":" + Self.staticRSASuites)
        try check(SSL_CTX_set_cipher_list(context, suites), "set the TLS 1.2 suites")
        try check(SSL_CTX_set_ciphersuites(context, Self.tls13Suites), "set the TLS 1.3 suites")
        try check(pinlatch_client_set_signatures(context, Self.signatures), "set the signature algorithms")
        let hasGroups: Bool = discardingErrors { Self.groups.contains { pinlatch_client_set_groups(context, $0) == 1 } }
        guard hasGroups else { throw OpenSSLError("set the key exchange groups") }
        if requestsEvidence { try ServerFlight.requestEvidence(in: context) }
        SSL_CTX_set_keylog_callback(context, nil)
    }

    private static let forwardSecretSuites: String = [
        "ECDHE-ECDSA-AES256-GCM-SHA384", "ECDHE-ECDSA-AES128-GCM-SHA256", "ECDHE-ECDSA-CHACHA20-POLY1305",
        "ECDHE-RSA-AES256-GCM-SHA384", "ECDHE-RSA-AES128-GCM-SHA256", "ECDHE-RSA-CHACHA20-POLY1305",
        "ECDHE-ECDSA-AES256-SHA", "ECDHE-ECDSA-AES128-SHA", "ECDHE-RSA-AES256-SHA", "ECDHE-RSA-AES128-SHA",
    ].joined(separator: ":")

    private static let staticRSASuites: String = "AES256-GCM-SHA384:AES128-GCM-SHA256:AES256-SHA:AES128-SHA"

    private static let tls13Suites: String =
        "TLS_AES_128_GCM_SHA256:TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256"

    private static let signatures: String = [
        "ecdsa_secp256r1_sha256", "ecdsa_secp384r1_sha384", "ecdsa_secp521r1_sha512", "ed25519",
        "rsa_pss_rsae_sha256", "rsa_pss_rsae_sha384", "rsa_pss_rsae_sha512",
        "rsa_pss_pss_sha256", "rsa_pss_pss_sha384", "rsa_pss_pss_sha512",
        "rsa_pkcs1_sha256", "rsa_pkcs1_sha384", "rsa_pkcs1_sha512",
    ].joined(separator: ":")

    /// The first list that this OpenSSL knows is used: 3.5 has the post-quantum hybrid, and FIPS mode lacks X25519.
    private static let groups: [String] = [
        "*X25519MLKEM768:*X25519:P-256:P-384:P-521", "X25519:P-256:P-384:P-521", "P-256:P-384:P-521",
    ]
}
