/// A program, a group of commands, or one command.
package struct Command: Sendable {
    package typealias Action = @Sendable (Arguments, Console) async throws -> ExitStatus

    /// The words that are not options, by the name that help gives them.
    package enum Operands: Sendable {
        case none
        case one(String)
        case oneOrMore(String)
        case zeroOrMore(String)
    }

    enum Body: Sendable {
        case action(Action)
        case group([Command])
    }

    let name: String
    let summary: String
    let example: String
    let operands: Operands
    let options: [Option]
    let body: Body

    package init(
        _ name: String, summary: String, operands: Operands = .none, options: [Option] = [], example: String,
        action: @escaping Action
    ) {
        self.name = name
        self.summary = summary
        self.example = example
        self.operands = operands
        self.options = options + [.help]
        body = .action(action)
    }

    package init(_ name: String, summary: String, example: String, commands: [Command]) {
        self.name = name
        self.summary = summary
        self.example = example
        operands = .none
        options = [.help]
        body = .group(commands)
    }
}
