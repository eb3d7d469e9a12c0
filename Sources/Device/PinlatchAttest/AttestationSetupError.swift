import FoundationEssentials
import PinlatchSupport

/// The server gave a setting or an argument that can't be used. No client is at fault.
public struct AttestationSetupError: LocalizedError, Hashable, CustomStringConvertible {
    /// The cause and the mend, in one line.
    public let description: String

    package init(_ description: String) { self.description = description.printable }

    /// The same text as `description`.
    public var errorDescription: String? { description }
}
