import Foundation
import PinlatchSupport

/// What a command line asks for.
package enum Invocation {
    /// Text to print: help, or the version.
    case help(String)
    case run(Command.Action, Arguments)

    /// The release that the first section of CHANGELOG.md describes.
    package static let version: String = "0.2.0-dev"

    package init(of program: Command, words: [Data]) throws(CommandFailure) {
        guard words != [Data("--version".utf8)] else {
            self = .help("\(program.name) \(Self.version)")
            return
        }
        try self.init(program, path: program.name, words: words[...], wantsHelp: false)
    }

    private init(_ command: Command, path: String, words: ArraySlice<Data>, wantsHelp: Bool) throws(CommandFailure) {
        switch command.body {
        case .action(let action):
            var reader = ArgumentReader(command, words: words)
            do {
                let arguments: Arguments? = wantsHelp ? nil : try reader.read()
                self = arguments.map { .run(action, $0) } ?? .help(command.helpText(path: path))
            } catch {
                throw CommandFailure("\(error)\nSee `\(path) --help`.")
            }
        case .group(let commands):
            guard let word = words.first.map({ String(decoding: $0, as: UTF8.self) }) else {
                guard wantsHelp else { throw CommandFailure("name a command\n\n" + command.helpText(path: path)) }
                self = .help(command.helpText(path: path))
                return
            }
            if word == "help" || Option.help.names.contains(word) {
                try self.init(command, path: path, words: words.dropFirst(), wantsHelp: true)
            } else if let chosen = commands.first(where: { $0.name == word }) {
                try self.init(chosen, path: "\(path) \(word)", words: words.dropFirst(), wantsHelp: wantsHelp)
            } else {
                let problem: String =
                    word.hasPrefix("-")
                    ? "name a command before any option"
                    : "unknown command \(word.printable)\(word.suggestion(among: commands.map(\.name)))"
                throw CommandFailure("\(problem)\nSee `\(path) --help`.")
            }
        }
    }
}

extension String {
    /// A clause that names the nearest of the words, or nothing if none is near.
    func suggestion(among words: [String]) -> String {
        let typed: [Character] = Array(lowercased().drop { $0 == "-" }.prefix(64))
        let distances: [(word: String, edits: Int)] = words.map { word in
            let letters: [Character] = Array(word.drop { $0 == "-" })
            return (word, typed.count > 2 && letters.starts(with: typed) ? 1 : letters.difference(from: typed).count)
        }
        guard let best = distances.min(by: { $0.edits < $1.edits }), best.edits <= Swift.min(typed.count / 2, 3) else {
            return ""
        }
        return "; did you mean \(best.word)?"
    }
}
