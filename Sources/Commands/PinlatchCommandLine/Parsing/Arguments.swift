import Foundation

/// The options and operands that a command was given.
package struct Arguments: Sendable {
    package internal(set) var operands: [String] = []
    var given: [String: [Data]] = [:]

    package func has(_ option: Option) -> Bool { given[option.description] != nil }

    /// Each value of an option, byte for byte.
    package func bytes(_ option: Option) -> [Data] { given[option.description] ?? [] }

    /// Each value of an option, converted. A failure is reported under the option's name.
    package func values<Value>(_ option: Option, _ convert: (String) throws -> Value) throws(CommandFailure) -> [Value]
    {
        var values: [Value] = []
        for value in bytes(option) {
            do { values.append(try convert(Self.text(value, of: "the value"))) } catch {
                throw CommandFailure("\(option): \(error)")
            }
        }
        return values
    }

    /// The value of an option that doesn't repeat, or nil if it was left out.
    package func value<Value>(_ option: Option, _ convert: (String) throws -> Value) throws(CommandFailure) -> Value? {
        try values(option, convert).first
    }

    /// The value of an option that must be given.
    package func required<Value>(_ option: Option, _ convert: (String) throws -> Value) throws(CommandFailure) -> Value
    {
        guard let value = try value(option, convert) else { throw CommandFailure("give \(option.synopsis)") }
        return value
    }

    package static func text(_ bytes: Data, of what: String) throws(CommandFailure) -> String {
        guard let text = String(validating: bytes, as: UTF8.self) else { throw CommandFailure("\(what) is not UTF-8") }
        return text
    }
}

extension URL {
    /// An empty name, as an unset variable gives, would be read as the working directory.
    package static func file(_ path: String) throws -> URL {
        guard !path.isEmpty else { throw CommandFailure("the file name is empty") }
        return URL(filePath: path)
    }
}
