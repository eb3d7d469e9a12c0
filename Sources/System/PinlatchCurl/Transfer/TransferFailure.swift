import CPinlatchCurl

/// Why a transfer ended without a whole response.
package struct TransferFailure: Error {
    package enum Kind: Sendable {
        case cancelled
        /// The gate said no.
        case barred
        /// The gate had said yes, and no longer does. `cause` is its reason.
        case withdrawn
        /// The server wants the other version of HTTP, which the next transfer to it will offer.
        case wrongVersion
        /// A pooled connection had ended before anything was written.
        case deadConnection
        /// The request's body could not be read as it was promised.
        case badUpload
        case hostNotFound
        case cannotConnect
        case proxy
        case tls
        case chainTooLarge
        case timedOut
        case connectionLost
        case badResponse
        case headersTooLarge
        case bodyTooLarge
        /// The machine or the library could not do its part.
        case unavailable
    }

    package let kind: Kind
    package let detail: String
    /// What the app's own code threw, or the gate's objection.
    package let cause: (any Error)?
    package internal(set) var delivery: Delivery = .notSent
    /// The response, without its body, if its head had come.
    package internal(set) var partial: TransferResult?
    var code: CURLcode = CURLE_OK

    package init(_ kind: Kind, _ detail: String = "", cause: (any Error)? = nil) {
        self.cause = cause
        self.kind = kind
        self.detail = detail
    }

    package init(_ code: CURLcode, message: String, proxyStatus: Int, usesProxy: Bool) {
        let detail: String = message.isEmpty ? String(cString: curl_easy_strerror(code)) : message
        if proxyStatus >= 300 {
            self.init(.proxy, "the proxy answered CONNECT with status \(proxyStatus)")
        } else if usesProxy, code == CURLE_COULDNT_CONNECT {
            self.init(.proxy, "the proxy takes no connection: \(detail)")
        } else if message.contains("PROTOCOL_ERROR") {
            self.init(.badResponse, "the reply or the request is not valid HTTP/2: \(detail)")
        } else if code == CURLE_SSL_CONNECT_ERROR, message.contains("excessive message size") {
            self.init(.chainTooLarge)
        } else if code == CURLE_SSL_CONNECT_ERROR, message.contains("malloc failure") {
            // OpenSSL 3.0 takes an empty field for an allocation that failed.
            self.init(
                .tls, "the server's handshake has an empty field, such as a staple of no bytes, or memory ran out")
        } else if message.contains("CONTINUATION") {
            self.init(.headersTooLarge, "the response headers pass nghttp2's limit on CONTINUATION frames")
        } else if code == CURLE_WRITE_ERROR {
            // Our own callbacks give their reason, so this is one of libcurl's decoders.
            self.init(.badResponse, "the compressed body is damaged, or has bytes after its end")
        } else {
            self.init(Self.kind(of: code), detail)
        }
        self.code = code
    }

    /// For OpenSSL's reason why a handshake that libcurl had no part in failed.
    package init(handshake reason: String) {
        self.init(CURLE_SSL_CONNECT_ERROR, message: reason, proxyStatus: 0, usesProxy: false)
    }

    /// Whether the server knows none of the protocols that were offered (RFC 7301 §3.2).
    package var isOfALPN: Bool { detail.contains("no application protocol") }

    /// Whether a server that speaks only HTTP/2 would meet an offer of HTTP/1.1 so: with an alert, or with frames.
    var suggestsHTTP2Only: Bool { isOfALPN || code == CURLE_UNSUPPORTED_PROTOCOL }

    /// Whether the server gave up one HTTP/2 stream with an error code, on a connection that lives on.
    var isStreamError: Bool {
        (detail.contains("(err") || detail.hasSuffix("was reset")) && !detail.contains("REFUSED")
    }

    private static func kind(of code: CURLcode) -> Kind {
        switch code {
        case CURLE_COULDNT_RESOLVE_HOST: .hostNotFound
        case CURLE_COULDNT_RESOLVE_PROXY, CURLE_PROXY: .proxy
        case CURLE_COULDNT_CONNECT: .cannotConnect
        case CURLE_SSL_CONNECT_ERROR, CURLE_PEER_FAILED_VERIFICATION, CURLE_SSL_CLIENTCERT: .tls
        case CURLE_OPERATION_TIMEDOUT: .timedOut
        case CURLE_GOT_NOTHING, CURLE_SEND_ERROR, CURLE_RECV_ERROR, CURLE_PARTIAL_FILE, CURLE_HTTP2_STREAM,
            CURLE_HTTP2, CURLE_SEND_FAIL_REWIND:
            .connectionLost
        case CURLE_WEIRD_SERVER_REPLY, CURLE_UNSUPPORTED_PROTOCOL, CURLE_BAD_CONTENT_ENCODING, CURLE_FILESIZE_EXCEEDED:
            .badResponse
        default: .unavailable
        }
    }
}
