import Foundation
import FoundationNetworking
import Pinlatch

extension PinnedRequest {
    /// A `URLRequest` doesn't tell whether its time-out was set, so this value stands for "not set".
    private static let defaultTimeout: TimeInterval = 60

    /// `body` takes the place of the request's own. docs/urlsession.md lists what becomes of each setting.
    init(_ request: URLRequest, body: RequestBody?, configuration: ClientConfiguration) throws {
        self.init(try Self.url(of: request), method: RequestMethod(rawValue: request.httpMethod ?? "GET"))
        guard request.cachePolicy != .returnCacheDataDontLoad else {
            throw URLError(.resourceUnavailable, "the request may only be answered from a cache, and there is none")
        }
        guard request.httpShouldHandleCookies || !configuration.keepsCookies else {
            throw RequestError(
                "httpShouldHandleCookies can't be turned off for one request; use a client without keepsCookies")
        }
        headers = HeaderFields((request.allHTTPHeaderFields ?? [:]).sorted { $0.key < $1.key }.map { ($0, $1) })
        timeouts = try Self.limits(idle: request.timeoutInterval, over: configuration.timeouts)
        self.body = body ?? request.httpBody.map { .data($0) }
        if self.body == nil, let stream = request.httpBodyStream {
            self.body = .stream(InputStreamChunks(stream), length: try takeContentLength())
        }
        // Servers that were written against URLSession may count on its default.
        if method == .post { self.body?.contentType = "application/x-www-form-urlencoded" }
    }

    private static func url(of request: URLRequest) throws -> URL {
        guard let url = request.url else { throw URLError(.badURL, "the request has no URL") }
        do {
            _ = try RequestTarget(url)
        } catch {
            let isHTTP: Bool = ["http", "https"].contains(url.scheme?.lowercased())
            throw URLError(isHTTP ? .badURL : .unsupportedURL, error.description)
        }
        return url
    }

    private static func limits(idle seconds: TimeInterval, over limits: TimeLimits) throws -> TimeLimits? {
        guard seconds != defaultTimeout else { return nil }
        guard seconds > 0 else { throw RequestError("timeoutInterval must be above zero") }
        // `Duration` traps on infinity, which is a common way to ask for no limit.
        let idle: Duration = .seconds(min(seconds, 1e9))
        return TimeLimits(connect: idle, idle: idle, total: limits.total)
    }

    /// The header is the only way for a `URLRequest` to give its stream's length.
    private mutating func takeContentLength() throws -> Int64? {
        guard let text = headers["Content-Length"] else { return nil }
        guard let length = Int64(text), length >= 0 else { throw RequestError("Content-Length is not a length") }
        headers["Content-Length"] = nil
        return length
    }
}
