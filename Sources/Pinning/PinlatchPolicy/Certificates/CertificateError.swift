import FoundationEssentials

/// A certificate, key or file of them that can't be read.
public struct CertificateError: LocalizedError, Hashable, CustomStringConvertible {
    /// What is wrong, and how to mend it.
    public let description: String

    package init(_ description: String) {
        self.description = description
    }

    /// The same text as `description`.
    public var errorDescription: String? { description }
}
