import Foundation

/// A whole response. A status such as 404 or 500 is a response too, not an error.
public struct PinnedResponse: Sendable {
    /// The URL that answered, after any redirects.
    public let url: URL
    /// The status code.
    public let status: Int
    /// The header fields.
    public let headers: HeaderFields
    /// The body.
    public let body: Data
    /// The version of HTTP: `1.0`, `1.1` or `2`.
    public let httpVersion: String
}
