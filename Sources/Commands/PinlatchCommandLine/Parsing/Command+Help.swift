extension Command {
    /// `path` is the words that call the command, such as `pinlatch fetch`.
    func helpText(path: String) -> String {
        var usage: [String] = [path] + options.filter(\.isRequired).map(\.synopsis)
        let list: String
        switch body {
        case .group(let commands):
            usage.append("COMMAND [OPTIONS]")
            list =
                "Commands:\n\(Self.columns(commands.map { ($0.name, $0.summary) }))\n\n"
                + "`\(path) help COMMAND` lists a command's options."
                + (path == name ? " `\(path) --version` prints the version." : "")
        case .action:
            usage.append("[OPTIONS]")
            list = "Options:\n" + Self.columns(options.map(Self.row))
        }
        switch operands {
        case .none: break
        case .one(let name): usage.append(name)
        case .oneOrMore(let name): usage.append(name + "...")
        case .zeroOrMore(let name): usage.append("[\(name)...]")
        }
        return ["Usage: " + usage.joined(separator: " "), summary + ".", list, "Example:\n  " + example]
            .joined(separator: "\n\n")
    }

    private static func row(for option: Option) -> (String, String) {
        let names: [String] = option.names.filter { !$0.hasPrefix("--") } + [option.description]
        return (
            names.joined(separator: ", ") + (option.valueName.map { " " + $0 } ?? ""),
            option.help + (option.repeats ? " (may repeat)" : "")
        )
    }

    private static func columns(_ rows: [(String, String)]) -> String {
        let width: Int = rows.map(\.0.count).max() ?? 0
        return rows.map { "  " + $0 + String(repeating: " ", count: width - $0.count + 2) + $1 }.joined(separator: "\n")
    }
}
