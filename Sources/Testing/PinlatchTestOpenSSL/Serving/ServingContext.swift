import CPinlatchOpenSSL
import FoundationEssentials
import PinlatchSupport

/// The `SSL_CTX` of a test server. It holds the ticket keys, so sessions outlive a change of certificate.
///
/// `@unchecked Sendable`: it is never configured after it is made, and OpenSSL locks its session cache.
package final class ServingContext: @unchecked Sendable {
    /// What a server shows in one handshake.
    package struct Credentials: Sendable {
        let chain: [ParsedCertificate]
        let key: AsymmetricKey
        let sctList: Data?
        let staple: Data?

        package init(chain: [Data], key: AsymmetricKey, sctList: Data? = nil, staple: Data? = nil) throws(OpenSSLError)
        {
            self.chain = try chain.map(ParsedCertificate.init(der:))
            self.key = key
            self.sctList = sctList
            self.staple = staple
            guard let leaf = self.chain.first else { throw OpenSSLError("serve an empty chain") }
            try check(X509_check_private_key(leaf.pointer, key.pointer), "serve a chain that starts with another key")
        }
    }

    /// Whether clients are asked for a certificate.
    package enum Clients: Sendable {
        case unasked
        case asked
        case required(roots: [Data])
    }

    private let pointer: OpaquePointer
    private let protocols: UnsafeMutablePointer<CChar>?

    /// `suites` is the whole offer, so a version for which it has no suite is not served.
    package init(
        versions: ClosedRange<Int>, suites: [String]?, clients: Clients = .unasked, allowsHTTP2: Bool = false,
        alpn: [String] = []
    )
        throws(OpenSSLError)
    {
        pointer = try require(SSL_CTX_new(TLS_server_method()), "make a server context")
        let list: [UInt8] = alpn.flatMap { [UInt8(clamping: $0.utf8.count)] + $0.utf8 }
        protocols = list.isEmpty ? nil : strdup(list.map { CChar(truncatingIfNeeded: $0) } + [0])
        var lowest = Int32(clamping: versions.lowerBound)
        var highest = Int32(clamping: versions.upperBound)
        if let suites {
            let modern: [String] = suites.filter { $0.hasPrefix("TLS_") }
            let older: [String] = suites.filter { !$0.hasPrefix("TLS_") }
            if modern.isEmpty { highest = min(highest, TLS1_2_VERSION) }
            if older.isEmpty { lowest = max(lowest, TLS1_3_VERSION) }
            guard lowest <= highest else { throw OpenSSLError("serve these TLS versions with any of these suites") }
            try offer(modern, with: SSL_CTX_set_ciphersuites)
            try offer(older, with: SSL_CTX_set_cipher_list)
        } else {
            try offer(["DEFAULT"], with: SSL_CTX_set_cipher_list)
        }
        try check(pinlatch_serve_versions(pointer, lowest, highest), "serve these TLS versions")
        try check(pinlatch_serve_as_told(pointer), "offer the signature algorithms")
        try Self.serveEvidence(on: pointer)
        if allowsHTTP2 { pinlatch_serve_http2(pointer) }
        if let protocols { pinlatch_serve_protocols(pointer, protocols) }
        switch clients {
        case .unasked: break
        case .asked: try Self.askForCertificates(on: pointer, requiring: nil)
        case .required(let roots): try Self.askForCertificates(on: pointer, requiring: roots)
        }
    }

    deinit {
        SSL_CTX_free(pointer)
        free(protocols)
    }

    /// A channel that is ready for its handshake.
    package func channel(over socket: StreamSocket, showing credentials: Credentials) throws(OpenSSLError) -> TLSChannel
    {
        try TLSChannel(context: pointer, socket: socket) { (ssl: OpaquePointer) throws(OpenSSLError) in
            try check(SSL_use_certificate(ssl, credentials.chain.first?.pointer), "serve the certificate")
            try check(SSL_use_PrivateKey(ssl, credentials.key.pointer), "serve the key")
            for certificate in credentials.chain.dropFirst() {
                try check(pinlatch_serve_chain_certificate(ssl, certificate.pointer), "serve the chain")
            }
            let record = ServedRecord(sctList: credentials.sctList, staple: credentials.staple)
            guard AttachmentSlot.connection.attach(record, to: ssl) else { throw OpenSSLError("serve a connection") }
            SSL_set_accept_state(ssl)
        }
    }

    /// Tries each name alone first, since OpenSSL skips unknown ones in a list.
    private func offer(
        _ suites: [String], with set: (OpaquePointer?, UnsafePointer<CChar>?) -> Int32
    ) throws(OpenSSLError) {
        for list in suites + (suites.count > 1 ? [suites.joined(separator: ":")] : []) {
            try check(
                list.isEmpty ? 0 : set(pointer, list),
                "serve the suite \"\(list.printable)\"; `openssl ciphers ALL:eNULL` lists the names")
        }
    }
}
