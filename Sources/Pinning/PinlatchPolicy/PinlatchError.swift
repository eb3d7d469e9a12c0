import FoundationEssentials

/// An error of Pinlatch's. Its description names the cause and, where there is one, the mend, and is safe to log.
public protocol PinlatchError: LocalizedError, CustomStringConvertible {}

extension PinlatchError {
    /// The same text as `description`.
    public var errorDescription: String? { description }
}

/// One of a set of names that later releases may add to, such as an error's codes.
public protocol NamedCode: RawRepresentable<String>, Hashable, Sendable, CustomStringConvertible {}

extension NamedCode {
    /// The same text as `rawValue`.
    public var description: String { rawValue }
}
