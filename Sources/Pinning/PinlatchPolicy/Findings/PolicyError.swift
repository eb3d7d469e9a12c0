import FoundationEssentials

/// A policy that does not load, with everything that is wrong with it.
public struct PolicyError: LocalizedError, Hashable, CustomStringConvertible {
    /// The errors, of which there is at least one, and the warnings.
    public let findings: [PolicyFinding]

    /// The findings, one to a line.
    public var description: String { findings.map(\.description).joined(separator: "\n") }

    /// The same text as `description`.
    public var errorDescription: String? { description }
}

extension PolicyError {
    /// A fault of the file as a whole.
    package init(file: String?, line: Int? = nil, message: String) {
        findings = [PolicyFinding(severity: .error, file: file, keyPath: "", line: line, message: message)]
    }
}
