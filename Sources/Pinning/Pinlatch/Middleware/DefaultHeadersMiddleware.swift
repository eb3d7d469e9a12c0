import FoundationEssentials

/// Adds header fields to each hop that goes to one origin, unless the request has its own of that name.
///
/// They may be secrets, such as an API key: as with a bearer token, no other origin gets them, nor a hop that another
/// origin has redirected.
public struct DefaultHeadersMiddleware: PinnedMiddleware, CustomStringConvertible, CustomReflectable {
    private let origin: Origin
    private let headers: HeaderFields

    /// Binds the fields to an origin, such as `https://api.example.com`.
    public init(origin: URL, headers: HeaderFields) throws(RequestError) {
        self.origin = try Origin(whole: origin)
        self.headers = headers
        try PinnedRequest(origin).checkSyntax(of: headers, bodyLength: nil)
    }

    /// The origin, and never a value.
    public var description: String { "default headers for \(origin)" }

    /// Shows the origin alone.
    public var customMirror: Mirror { Mirror(self, children: ["origin": origin.description]) }

    /// Passes the request on, with the fields if it is for the origin.
    public func handle(_ request: PinnedRequest, next: Next) async throws -> StreamedResponse {
        guard request.stays(within: origin) else { return try await next(request) }
        var fuller: PinnedRequest = request
        for (name, value) in headers where request.headers[name] == nil {
            // A form's own type holds its boundary.
            if request.body?.contentType != nil, HeaderFields.areEqual(name, "Content-Type") { continue }
            fuller.headers.add(name, value)
        }
        return try await next(fuller)
    }
}
