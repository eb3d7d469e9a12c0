import Pinlatch
import PinlatchCommandLine
import PinlatchFetch

extension ProbeReport {
    var fields: [String: JSON] {
        [
            "versions": .array(offers.map(\.json)), "http2": .boolean(offers.contains(where: \.speaksHTTP2)),
            "unansweredVersions": .array(unansweredVersions.map { .string($0.description) }),
            "chain": .array(shownChain.map(\.json)), "chainVerified": .boolean(validatedChain != nil),
            "asksForClientCertificate": .boolean(asksForClientCertificate),
            "exception": exception?.json(for: host, replacing: rules.minimumTLS) ?? .string(nil),
            "furtherRefusal": .string(furtherRefusal?.code.rawValue), "warnings": .array(warnings.map { .string($0) }),
        ]
    }

    func lines(for origin: Origin, on output: ConsoleStream) -> [String] {
        let verdict: String =
            if let refusal {
                "\(output.styled("refused", .bad)) (\(refusal.code))"
            } else if let failure {
                "\(output.styled("failed", .bad)) (\(failure.code.rawValue))"
            } else {
                output.styled("accepted", .good)
            }
        return ["\(verdict): \(origin)"] + (origin.isSecure ? offerLines + chainLines : []) + advice
    }

    private var shownChain: [X509Certificate] { validatedChain?.certificates ?? sentChain }

    private var offerLines: [String] {
        let versions: [String] = [TLSProtocolVersion.tls13, .tls12, .tls11, .tls10].map { version in
            let absence: String = unansweredVersions.contains(version) ? "unknown" : "no"
            return "  TLS \(version)  " + (offers.first { $0.version == version }?.summary ?? absence)
        }
        let http2: String = offers.isEmpty ? "unknown" : offers.contains(where: \.speaksHTTP2) ? "yes" : "no"
        return versions + ["  HTTP/2   \(http2)"]
            + (asksForClientCertificate ? ["  asks for a client certificate; none was sent"] : [])
    }

    private var chainLines: [String] {
        guard !shownChain.isEmpty else { return [] }
        return [validatedChain == nil ? "  unverified chain, as sent; take no pin from it" : "  verified chain"]
            + shownChain.map { "    " + $0.summary }
    }

    private var advice: [String] {
        if isAccepted { return [] }
        if let exception {
            return [
                "", "The narrowest exception that works, checked by connecting with it. It goes in",
                "NSAppTransportSecurity > NSExceptionDomains; if the host has an entry there, set these keys in it.",
                "",
                exception.fragment(for: host, replacing: rules.minimumTLS),
            ]
        }
        let cause: String =
            if let furtherRefusal {
                "with one, the server is still refused (\(furtherRefusal.code))"
            } else if let refusal, refusal.code != .tlsVersion, refusal.code != .cipherSuite {
                "one loosens only cleartext, the TLS version and forward secrecy"
            } else {
                "no handshake succeeded with any version and cipher suite that one can allow"
            }
        return ["", "No exception can help: \(cause)."]
    }
}

extension ServerOffer {
    fileprivate var summary: String {
        (isForwardSecret ? "forward secret" : "RSA key exchange only") + ", " + cipherSuite
    }

    fileprivate var json: JSON {
        .object([
            "version": .string(version.description), "forwardSecrecy": .boolean(isForwardSecret),
            "cipherSuite": .string(cipherSuite),
        ])
    }
}

extension DomainException {
    /// The entry, with the keys that differ from their defaults or from the host's present minimum.
    fileprivate func fragment(for host: HostName, replacing present: TLSProtocolVersion) -> String {
        let keys: [(isSet: Bool, name: String, value: String)] = [
            (allowsInsecureHTTPLoads, "NSExceptionAllowsInsecureHTTPLoads", "<true/>"),
            (
                minimumTLS != .tls12 || minimumTLS != present, "NSExceptionMinimumTLSVersion",
                "<string>TLSv\(minimumTLS)</string>"
            ),
            (!requiresForwardSecrecy, "NSExceptionRequiresForwardSecrecy", "<false/>"),
            (requiresCertificateTransparency, "NSRequiresCertificateTransparency", "<true/>"),
        ]
        let body: [String] = keys.filter(\.isSet).map { "  <key>\($0.name)</key>\n  \($0.value)" }
        return (["<key>\(host)</key>", "<dict>"] + body + ["</dict>"]).joined(separator: "\n")
    }

    fileprivate func json(for host: HostName, replacing present: TLSProtocolVersion) -> JSON {
        .object([
            "allowsCleartext": .boolean(allowsInsecureHTTPLoads), "minimumTLS": .string(minimumTLS.description),
            "forwardSecrecy": .boolean(requiresForwardSecrecy),
            "plist": .string(fragment(for: host, replacing: present)),
        ])
    }
}
