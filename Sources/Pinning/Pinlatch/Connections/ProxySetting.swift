import FoundationEssentials
import PinlatchCurl
import PinlatchOpenSSL

/// Which proxy a client uses. An https request goes through it by CONNECT, and the origin is judged as ever.
public struct ProxySetting: Sendable {
    /// A proxy that is named wrongly fails the requests that would use it; it never means "connect directly".
    private typealias Choice = Result<ProxyServer, RequestError>

    private var secure: Choice?
    private var cleartext: Choice?
    private(set) var bypass: String = ""

    /// No proxy, whatever the environment says.
    public static let direct: ProxySetting = .init()

    /// The proxy that the process's environment names, if any.
    public static var environment: ProxySetting { ProxySetting(environment: ProcessInfo.trustedEnvironment) }

    /// One proxy for every request, such as `http://proxy.example.com:3128`.
    ///
    /// - Parameters:
    ///   - url: The proxy, with a user name and password if it asks for them.
    ///   - bypassing: Domains, addresses and CIDR ranges to reach directly, as in `no_proxy`.
    public static func server(_ url: URL, bypassing: [String] = []) -> ProxySetting {
        let choice: Choice = choice(url.absoluteString, from: "the proxy setting")
        return ProxySetting(secure: choice, cleartext: choice, bypass: bypassing.joined(separator: ","))
    }

    func server(for origin: Origin) throws(RequestError) -> ProxyServer? {
        try (origin.isSecure ? secure : cleartext)?.get()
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
        bypass = first(of: "no_proxy", "NO_PROXY")?.value ?? ""
    }
}

/// A proxy's URL, taken apart.
struct ProxyServer: Sendable {
    let origin: Origin
    /// The user name and password as the URL wrote them, with the `@`.
    private let userInfo: Substring

    init(_ text: String) throws(RequestError) {
        let parts: [Substring] = text.split(separator: "://", maxSplits: 1, omittingEmptySubsequences: false)
        let rest: Substring = parts.last ?? ""
        userInfo = rest.lastIndex(of: "@").map { rest[...$0] } ?? ""
        guard userInfo.dropLast().utf8.allSatisfy({ $0 > 0x20 && $0 < 0x7F && !"/?#@\\".utf8.contains($0) }) else {
            throw RequestError("its user name or password holds a character that must be percent-encoded")
        }
        // libcurl can't read such a proxy, and would then connect directly.
        guard String(userInfo).percentDecoded?.utf8.allSatisfy({ $0 >= 0x20 && $0 != 0x7F }) == true else {
            throw RequestError("its user name or password holds a control character or a broken percent-escape")
        }
        origin = try RequestTarget((parts.count == 2 ? parts[0] : "http") + "://" + rest.dropFirst(userInfo.count))
            .origin
    }

    /// Always with its port: libcurl's default for a proxy is 1080.
    var text: String { (origin.isSecure ? "https://" : "http://") + userInfo + "\(origin.hostLiteral):\(origin.port)" }
}
