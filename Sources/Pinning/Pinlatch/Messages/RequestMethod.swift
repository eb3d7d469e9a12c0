/// An HTTP method. Any token will do, as in `"PROPFIND"`; letter case matters.
public struct RequestMethod: RawRepresentable, Hashable, Sendable, ExpressibleByStringLiteral, CustomStringConvertible {
    /// The method as it is sent.
    public let rawValue: String

    /// The method with this name. It is checked when a request is sent.
    public init(rawValue: String) {
        self.rawValue = rawValue
    }

    /// The method with this name.
    public init(stringLiteral value: String) {
        rawValue = value
    }

    /// The same text as `rawValue`.
    public var description: String { rawValue }

    /// GET.
    public static let get: Self = "GET"
    /// HEAD.
    public static let head: Self = "HEAD"
    /// POST.
    public static let post: Self = "POST"
    /// PUT.
    public static let put: Self = "PUT"
    /// PATCH.
    public static let patch: Self = "PATCH"
    /// DELETE.
    public static let delete: Self = "DELETE"
    /// OPTIONS.
    public static let options: Self = "OPTIONS"

    /// RFC 9110 §9.2.2.
    var isIdempotent: Bool { Self.idempotent.contains(self) }

    private static let idempotent: [Self] = [.get, .head, .put, .delete, .options, "TRACE"]
}
