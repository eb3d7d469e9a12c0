import FoundationEssentials

/// A mistake or a risk in a policy.
public struct PolicyFinding: Hashable, Sendable, CustomStringConvertible {
    /// Whether a finding stops the policy from loading.
    public enum Severity: String, Sendable {
        /// Going on could leave the policy weaker than its author meant, so it does not load.
        case error
        /// The policy loads.
        case warning
    }

    /// Whether it stops the policy from loading.
    public let severity: Severity
    /// The name of the policy's file, or nil if it came from code or from memory.
    public let file: String?
    /// The keys that lead to it, such as `Pinlatch > Domains > api.example.com > Pins[0]`. Empty for the whole file.
    public let keyPath: String
    /// Its line in an XML file, counting from 1.
    public let line: Int?
    /// What was found, and what to write.
    public let message: String

    /// One line, as a compiler writes it: `Policy.plist:12: error: key path: message`.
    public var description: String {
        let position: String? =
            file.map { $0.excerpt + (line.map { ":\($0)" } ?? "") } ?? line.map { "line \($0)" }
        return [position, severity.rawValue, keyPath.isEmpty ? nil : keyPath, message].compactMap { $0 }
            .joined(separator: ": ")
    }
}

extension PolicyFinding {
    package init(warningIn file: String?, keyPath: String, message: String) {
        self.init(severity: .warning, file: file, keyPath: keyPath, line: nil, message: message)
    }
}

/// A policy that does not load, with everything that is wrong with it.
public struct PolicyError: PinlatchError, Hashable {
    /// The errors, of which there is at least one, and the warnings.
    public let findings: [PolicyFinding]

    /// The findings, one to a line.
    public var description: String { findings.map(\.description).joined(separator: "\n") }
}

extension PolicyError {
    /// A fault of the file as a whole.
    package init(file: String?, line: Int? = nil, message: String) {
        findings = [PolicyFinding(severity: .error, file: file, keyPath: "", line: line, message: message)]
    }
}
