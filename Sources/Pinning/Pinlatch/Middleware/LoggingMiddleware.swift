import FoundationEssentials
import PinlatchSupport

/// Writes one line as each hop starts and one as its response or error comes.
///
/// A line never holds a body, a query value, a fragment, a URL's password, or the value of a header outside
/// `shownHeaders`. Control characters are escaped.
public struct LoggingMiddleware: PinnedMiddleware {
    /// The headers whose values are shown, in any letter case. The default is a few that describe content and caching,
    /// and `Location`. One that holds a URL is shown as a request's URL is. Credentials and cookies are never shown.
    public var shownHeaders: Set<String> = [
        "Accept", "Accept-Encoding", "Accept-Ranges", "Age", "Allow", "Cache-Control", "Content-Encoding",
        "Content-Length", "Content-Range", "Content-Type", "Date", "Location", "Range", "Retry-After",
        "Transfer-Encoding", "User-Agent", "Vary",
    ]
    /// Whether paths are shown. The default is true; turn it off if a path can hold a secret, as a webhook's does.
    public var showsPaths: Bool = true

    private let write: @Sendable (String) -> Void

    private static let hidden: String = "<hidden>"
    private static let secretFields: Set<String> = ["authorization", "proxy-authorization", "cookie", "set-cookie"]
    private static let urlFields: Set<String> = ["location", "content-location", "referer"]

    /// Makes the middleware. Concurrent requests call `write` concurrently.
    public init(write: @escaping @Sendable (String) -> Void) {
        self.write = write
    }

    /// Passes the request on unchanged.
    public func handle(_ request: PinnedRequest, next: Next) async throws -> StreamedResponse {
        let method: String = PinnedRequest.isToken(request.method.rawValue) ? request.method.rawValue : Self.hidden
        let hop: String = "\(method) \(text(of: request.url))"
        write("> \(hop)\(text(of: request.headers, at: request.url))".printable)
        let start: ContinuousClock.Instant = .now
        func finish(_ outcome: String, _ fields: String = "") {
            write("< \(hop) \(outcome) in \(Int((.now - start) / .milliseconds(1))) ms\(fields)".printable)
        }
        do {
            let response: StreamedResponse = try await next(request)
            finish("\(response.status)", text(of: response.headers, at: request.url))
            return response
        } catch {
            finish(Self.text(of: error))
            throw error
        }
    }

    private func text(of url: URL?) -> String {
        guard let url, let target = try? RequestTarget(url) else { return Self.hidden }
        guard showsPaths else { return "\(target.origin)/\(Self.hidden)" }
        let path: Substring = target.resource.prefix { $0 != "?" }
        // What follows a semicolon is a parameter, such as a session's identifier.
        let plain: Substring = path.prefix { $0 != ";" }
        let query: [String] = target.resource[path.endIndex...].dropFirst().split(separator: "&").map { item in
            // An item with no value may be a token, and so may one that ends in Base64's padding.
            let name: Substring = item.prefix { $0 != "=" }
            return item[name.endIndex...].allSatisfy { $0 == "=" } ? Self.hidden : "\(name)=\(Self.hidden)"
        }
        return "\(target.origin)\(plain)" + (plain == path ? "" : ";\(Self.hidden)")
            + (query.isEmpty ? "" : "?" + query.joined(separator: "&"))
    }

    private func text(of headers: HeaderFields, at base: URL) -> String {
        let shown = Set<String>(shownHeaders.map { $0.lowercased() }).subtracting(Self.secretFields)
        return headers.map { name, value in
            // A broken name may be a whole line with its secret.
            guard PinnedRequest.isToken(name) else { return " [\(Self.hidden)]" }
            guard shown.contains(name.lowercased()) else { return " [\(name): \(Self.hidden)]" }
            guard Self.urlFields.contains(name.lowercased()) else { return " [\(name): \(value)]" }
            return " [\(name): \(text(of: URL(string: value, relativeTo: base)))]"
        }.joined()
    }

    /// Only a code or a type: another's error may say anything.
    private static func text(of error: any Error) -> String {
        switch error {
        case let refusal as Refusal: "refused (\(refusal.code.rawValue))"
        case let failure as NetworkError: "failed (\(failure.code))"
        case is CancellationError: "cancelled"
        default: "failed (\(type(of: error)))"
        }
    }
}
