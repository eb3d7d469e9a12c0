import FoundationEssentials
import PinlatchCurl

/// The names and values of a query or a form, in order. A name may repeat.
///
/// Give them as plain text, never escaped. Unlike `URLQueryItem`, this escapes `+`, which most servers read as a space.
public struct URLParameters: Sendable, ExpressibleByDictionaryLiteral {
    /// The names and values, not escaped.
    package private(set) var items: [(name: String, value: String)]

    /// The given names and values.
    public init(_ items: [(name: String, value: String)] = []) {
        self.items = items
    }

    /// The names and values of a literal, in its order.
    public init(dictionaryLiteral elements: (String, String)...) {
        items = elements
    }

    /// Adds a value after all the others.
    public mutating func add(_ name: String, _ value: String) { items.append((name, value)) }

    /// The text `name=value&name=value`, with all but letters, digits and `-._~` percent-encoded as UTF-8.
    ///
    /// A space is `%20`, which reads the same in a query and in a form.
    public var encoded: String {
        items.map { $0.name.percentEncoded + "=" + $0.value.percentEncoded }.joined(separator: "&")
    }
}

extension URL {
    /// This URL with the parameters after any query that it has, which stays as it is written.
    public func appendingQuery(_ parameters: URLParameters) throws(RequestError) -> URL {
        guard !parameters.items.isEmpty else { return self }
        let text: String = absoluteString
        let base: Substring = text.prefix { $0 != "#" }
        let separator: String =
            switch base.firstIndex(of: "?") {
            case nil: "?"
            case let mark?: base[mark...] == "?" || base.hasSuffix("&") ? "" : "&"
            }
        guard let url = URL(string: "\(base)\(separator)\(parameters.encoded)\(text[base.endIndex...])") else {
            throw RequestError("the URL can't take a query; start from an https:// or http:// URL")
        }
        return url
    }
}
