import Foundation
import PinlatchSupport

/// Sorts a command's words into options and operands. No error repeats a value, which may be a secret.
struct ArgumentReader {
    private let command: Command
    private var words: ArraySlice<Data>
    private var arguments: Arguments = .init()

    init(_ command: Command, words: ArraySlice<Data>) {
        self.command = command
        self.words = words
    }

    /// Nil if help is asked for.
    mutating func read() throws(CommandFailure) -> Arguments? {
        var operands: [Data] = []
        while let word = words.popFirst() {
            if word.elementsEqual("--".utf8) {
                operands += words
                words = []
            } else if word.starts(with: "--".utf8) {
                try readLong(word)
            } else if word.starts(with: "-".utf8), word.count > 1 {
                try readShort(word.dropFirst())
            } else {
                operands.append(word)
            }
            if arguments.has(.help) { return nil }
        }
        for operand in operands { arguments.operands.append(try Arguments.text(operand, of: "an argument")) }
        try checkCounts()
        return arguments
    }

    private mutating func readLong(_ word: Data) throws(CommandFailure) {
        let name: Data = word.prefix { $0 != UInt8(ascii: "=") }
        let option: Option = try option(named: String(decoding: name, as: UTF8.self))
        try record(option, attached: name.count < word.count ? word.dropFirst(name.count + 1) : nil)
    }

    /// Letters may share a dash. The first that takes a value takes the rest of the word.
    private mutating func readShort(_ word: Data) throws(CommandFailure) {
        let long: String = "--" + String(decoding: word.prefix { $0 != UInt8(ascii: "=") }, as: UTF8.self)
        // `-data` would otherwise send "ata".
        guard !command.options.contains(where: { $0.names.contains(long) }) else {
            throw CommandFailure("write \(long) with two dashes")
        }
        var rest: Data = word
        while let letter = rest.popFirst() {
            let option: Option = try option(named: "-" + String(decoding: [letter], as: UTF8.self))
            if option.valueName != nil { return try record(option, attached: rest.isEmpty ? nil : rest) }
            try record(option, attached: nil)
        }
    }

    private func option(named name: String) throws(CommandFailure) -> Option {
        if let option = command.options.first(where: { $0.names.contains(name) }) { return option }
        let shown = String(name.prefix { !$0.isWhitespace })
        throw CommandFailure(
            "unknown option \(shown.printable)\(shown.suggestion(among: command.options.flatMap(\.names)))")
    }

    private mutating func record(_ option: Option, attached: Data?) throws(CommandFailure) {
        guard let valueName = option.valueName else {
            guard attached == nil else { throw CommandFailure("\(option) takes no value") }
            arguments.given[option.description] = []
            return
        }
        guard option.repeats || !arguments.has(option) else {
            throw CommandFailure("\(option) is given twice; keep one")
        }
        guard let value = attached ?? words.popFirst() else { throw CommandFailure("\(option) needs its \(valueName)") }
        arguments.given[option.description, default: []].append(Data(value))
    }

    private func checkCounts() throws(CommandFailure) {
        let count: Int = arguments.operands.count
        switch command.operands {
        case .none where count > 0: throw CommandFailure("\(command.name) takes no arguments but its options")
        case .one(let name) where count != 1: throw CommandFailure("\(command.name) needs one \(name), not \(count)")
        case .oneOrMore(let name) where count == 0: throw CommandFailure("\(command.name) needs at least one \(name)")
        default: break
        }
        let missing: [String] = command.options.filter { $0.isRequired && !arguments.has($0) }.map(\.synopsis)
        guard missing.isEmpty else {
            throw CommandFailure("\(command.name) needs \(missing.joined(separator: " and "))")
        }
    }
}
