import CPinlatchCurl
import PinlatchOpenSSL

/// libcurl runs one callback for a proxy's TLS context and for the origin's, with no flag. This list marks the proxy's;
/// the judge then replaces it.
private let proxyMarkerSuite: String = "ECDHE-RSA-AES128-GCM-SHA256"

/// What a gate needs of every handle that it stands before.
extension EasyOptions {
    package func setConnectionSafeguards() throws(TransferFailure) {
        // A resumed session skips the verification callback.
        try set(CURLOPT_SSL_SESSIONID_CACHE, false)
        // The judge has its own roots. Left set, these make libcurl parse the whole bundle for each connection.
        for option in [CURLOPT_CAINFO, CURLOPT_CAPATH, CURLOPT_PROXY_CAINFO, CURLOPT_PROXY_CAPATH] { try clear(option) }
        // Or a proxy's headers would pass for the origin's.
        try set(CURLOPT_SUPPRESS_CONNECT_HEADERS, true)
        // Both are always set, or libcurl would read the environment itself.
        try set(CURLOPT_PROXY, "")
        try set(CURLOPT_NOPROXY, "")
        // Not GSS-API, which would offer the user's Kerberos ticket.
        try set(CURLOPT_SOCKS5_AUTH, 1)
    }

    /// libcurl reuses a connection only if these texts are the same, and OpenSSL passes over a word that it doesn't know.
    /// The origin's is not the machine's list, which might equal the proxy's marker. The judge replaces it too.
    package func setGeneration(_ generation: Int) throws(TransferFailure) {
        try set(CURLOPT_SSL_CIPHER_LIST, "ECDHE-ECDSA-AES128-GCM-SHA256:GENERATION\(generation)")
        try set(CURLOPT_PROXY_SSL_CIPHER_LIST, "\(proxyMarkerSuite):GENERATION\(generation)")
    }
}

extension ClientContext {
    /// Gives the handshake to the gate's judge for the origin, or for an https proxy.
    package func putUnder(_ gate: (any TransferGate)?) throws(TransferFailure) {
        guard let judge = gate?.judge(forProxy: offersOnly(suite: proxyMarkerSuite)) else {
            throw TransferFailure(.barred)
        }
        do { try install(judge) } catch { throw TransferFailure(.unavailable, error.description) }
    }
}
