import Foundation

/// A request for `PinnedClient` to send.
public struct PinnedRequest: Sendable {
    /// An http or https URL, with no user name or password in it.
    public var url: URL
    /// The method.
    public var method: RequestMethod
    /// The app's header fields. `Host` and the fields that frame a message are the client's to write.
    public var headers: HeaderFields
    /// The body, if there is one.
    public var body: Data?
    /// Time limits in place of the client's.
    public var timeouts: TimeLimits?
    /// Whether a 307 or 308 may take the body to another scheme, host or port. By default that is an error.
    public var allowsBodyAcrossOrigins: Bool = false

    var isRedirected: Bool = false

    /// Makes a request. Nothing is checked until it is sent.
    public init(_ url: URL, method: RequestMethod = .get, headers: HeaderFields = [:], body: Data? = nil) {
        self.url = url
        self.method = method
        self.headers = headers
        self.body = body
    }
}
