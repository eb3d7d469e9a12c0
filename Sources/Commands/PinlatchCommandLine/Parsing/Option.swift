/// A flag that a command takes.
package struct Option: Hashable, Sendable, CustomStringConvertible {
    /// Its spellings, dashes included. The first is the one that messages use.
    package let names: [String]
    /// What help calls its value, or nil if it takes none.
    package let valueName: String?
    package let help: String
    private(set) var repeats: Bool = false
    private(set) var isRequired: Bool = false

    package init(_ names: String..., value: String? = nil, help: String) {
        self.names = names
        valueName = value
        self.help = help
    }

    /// The same option, which may be given more than once.
    package func repeating() -> Option {
        var option: Option = self
        option.repeats = true
        return option
    }

    /// The same option, which must be given.
    package func required() -> Option {
        var option: Option = self
        option.isRequired = true
        return option
    }

    package var description: String { names.first ?? "" }

    var synopsis: String { description + (valueName.map { " " + $0 } ?? "") }

    package static let json: Option = .init("--json", help: "Print the result as JSON")
    static let help: Option = .init("--help", "-h", help: "Show this help")
}
