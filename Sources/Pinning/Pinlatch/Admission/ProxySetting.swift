import FoundationEssentials
import PinlatchCurl
import PinlatchOpenSSL

/// Which proxy a client uses. An https request is tunnelled through it, and the origin is judged as ever.
public struct ProxySetting: Sendable {
    /// A proxy that is named wrongly fails the requests that would use it; it never means "connect directly".
    private typealias Choice = Result<ProxyServer, RequestError>

    private var secure: Choice?
    private var cleartext: Choice?
    private var bypass: ProxyBypass = .init("")
    private var isFromEnvironment: Bool = false

    /// No proxy, whatever the environment says.
    public static let direct: ProxySetting = .init()

    /// The proxy that the process's environment names, if any. It never gets a request to loopback, nor an http
    /// request to a local host.
    public static var environment: ProxySetting { ProxySetting(environment: ProcessInfo.trustedEnvironment) }

    /// One proxy for every request, such as `http://proxy.example.com:3128`. The scheme may also be `https`, `socks5`,
    /// or `socks5h`, with which the proxy looks names up.
    ///
    /// - Parameters:
    ///   - url: The proxy, with a user name and password if it asks for them.
    ///   - bypassing: Domains, `*.name`, `host:port`, addresses and CIDR ranges to reach directly, as in `no_proxy`.
    public static func server(_ url: URL, bypassing: [String] = []) -> ProxySetting {
        let choice: Choice = choice(url.absoluteString, from: "the proxy setting")
        return ProxySetting(secure: choice, cleartext: choice, bypass: ProxyBypass(bypassing.joined(separator: ",")))
    }

    /// Nil for a direct connection. This is the whole choice: libcurl is given no bypass list.
    package func server(for origin: Origin) throws(RequestError) -> ProxyServer? {
        guard let choice = origin.isSecure ? secure : cleartext, !bypass.covers(origin) else { return nil }
        // A proxy's loopback is another machine's, and cleartext is allowed to a local host because it stays local.
        if isFromEnvironment, origin.host.isLoopback || (!origin.isSecure && origin.host.isLocal) { return nil }
        return try choice.get()
    }

    private static func choice(_ text: String, from source: String) -> Choice {
        Result { () throws(RequestError) in try ProxyServer(text) }
            .mapError { RequestError("\(source) can't be used: \($0)") }
    }
}

extension ProxySetting {
    package init(environment: [String: String]) {
        func first(of names: String...) -> (name: String, value: String)? {
            names.lazy.map { ($0, environment[$0] ?? "") }.first { !$1.isEmpty }
        }
        secure = first(of: "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY").map { Self.choice($1, from: $0) }
        // Never HTTP_PROXY: under CGI a stranger sets it, with a `Proxy` header.
        cleartext = first(of: "http_proxy", "all_proxy", "ALL_PROXY").map { Self.choice($1, from: $0) }
        bypass = ProxyBypass(first(of: "no_proxy", "NO_PROXY")?.value ?? "")
        isFromEnvironment = true
    }
}

/// A proxy's URL, taken apart.
package struct ProxyServer: Sendable {
    private enum Scheme: String {
        case http, https, socks5, socks5h
    }

    /// Secure only for an https proxy.
    let origin: Origin
    private let scheme: Scheme
    /// The user name and password as the URL wrote them, with the `@`.
    private let userInfo: Substring

    init(_ text: String) throws(RequestError) {
        let parts: [Substring] = text.split(separator: "://", maxSplits: 1, omittingEmptySubsequences: false)
        guard let scheme = parts.count == 2 ? Scheme(rawValue: parts[0].lowercased()) : .http else {
            throw RequestError("it must start with http://, https://, socks5:// or socks5h://")
        }
        self.scheme = scheme
        let rest: Substring = parts.last ?? ""
        userInfo = rest.lastIndex(of: "@").map { rest[...$0] } ?? ""
        guard userInfo.dropLast().utf8.allSatisfy({ $0 > 0x20 && $0 < 0x7F && !"/?#@\\".utf8.contains($0) }) else {
            throw RequestError("its user name or password holds a character that must be percent-encoded")
        }
        // libcurl can't read such a proxy, and would then connect directly.
        guard String(userInfo).percentDecoded?.utf8.allSatisfy({ $0 >= 0x20 && $0 != 0x7F }) == true else {
            throw RequestError("its user name or password holds a control character or a broken percent-escape")
        }
        let address = rest.dropFirst(userInfo.count)
        let named = try RequestTarget((scheme == .https ? "https://" : "http://") + address).origin
        guard scheme == .socks5 || scheme == .socks5h else {
            origin = named
            return
        }
        // RFC 1929 §2.
        let credentials = userInfo.dropLast().split(separator: ":", maxSplits: 1)
        guard credentials.allSatisfy({ String($0).percentDecoded?.utf8.count ?? 0 <= 255 }) else {
            throw RequestError("SOCKS5 takes a user name and a password of at most 255 bytes each")
        }
        let port = address.prefix { !"/?#".contains($0) }.splittingPort.port
        origin = Origin(isSecure: false, host: named.host, port: port ?? 1080)
    }

    /// Always with its port: libcurl's default for a proxy is 1080.
    package var text: String { "\(scheme.rawValue)://\(userInfo)\(origin.authority)" }

    /// The credentials as a `Proxy-Authorization` field (RFC 7617).
    var authorization: String? {
        guard !userInfo.isEmpty, let pair = String(userInfo.dropLast()).percentDecoded else { return nil }
        return "Basic " + Data((userInfo.contains(":") ? pair : pair + ":").utf8).base64EncodedString()
    }
}
