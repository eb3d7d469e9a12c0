import FoundationEssentials

/// A request or a setting that can't be used as it is written. No connection was made for it.
public struct RequestError: LocalizedError, Hashable, CustomStringConvertible {
    /// What is wrong, and how to mend it. It never repeats a header's value or a URL's path, query or password.
    public let description: String

    package init(_ description: String) {
        self.description = description
    }

    /// The same text as `description`.
    public var errorDescription: String? { description }
}
