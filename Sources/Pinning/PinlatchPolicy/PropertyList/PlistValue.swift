import FoundationEssentials
import PinlatchSupport

/// A value of a property list as its file has it: keys keep their order, and a repeated key is kept.
package struct PlistValue: Sendable {
    package enum Content: Sendable {
        case string(String)
        case integer(Int)
        case real(Double)
        case boolean(Bool)
        case date(Date)
        case data([UInt8])
        case array([PlistValue])
        case dictionary([Entry])
        /// Something with no meaning, such as a thirteenth month, in words. It matters only if the policy uses it.
        case unreadable(String)
    }

    package struct Entry: Sendable {
        package let key: String
        package let value: PlistValue

        package init(key: String, value: PlistValue) {
            self.key = key
            self.value = value
        }
    }

    package let content: Content
    /// Narrow, and zero for none, which keeps a value at 24 bytes.
    private let lineNumber: UInt32

    package init(_ content: Content, line: Int = 0) {
        self.content = content
        lineNumber = UInt32(clamping: line)
    }

    /// Reads an XML or binary property list.
    package init(parsing file: Data) throws(MalformedDocument) {
        guard file.count <= PolicyLimits.bytes else {
            throw MalformedDocument("the policy is larger than the limit of \(PolicyLimits.bytes.byteSize)")
        }
        let bytes = [UInt8](file)
        do {
            self =
                bytes.starts(with: "bplist".utf8) ? try BinaryPlistReader.read(bytes) : try XMLPlistReader.read(bytes)
        } catch  where Self.isOpenStep(bytes) {
            throw MalformedDocument(
                "this is a property list in the old OpenStep format; convert it with `plutil -convert xml1 FILE` on a "
                    + "Mac, or `plistutil -i FILE -f xml -o Policy.plist`")
        }
    }

    /// Whether it starts with a brace or a comment, and has `key = value;`. JSON has a colon there.
    private static func isOpenStep(_ bytes: [UInt8]) -> Bool {
        let text: [UInt8] = bytes.prefix(64 << 10).filter { $0 > 0x20 && $0 < 0x7F }
        return [.ascii("{"), .ascii("/")].contains(text.first) && text.range(ofMarker: "\":".utf8) == nil
            && text.drop { $0 != .ascii("=") }.contains(.ascii(";"))
    }

    /// In XML, the line of the value's key, or else of the value.
    package var line: Int? { lineNumber == 0 ? nil : Int(lineNumber) }

    var entries: [Entry]? { if case .dictionary(let entries) = content { entries } else { nil } }
    var items: [PlistValue]? { if case .array(let items) = content { items } else { nil } }
    var isContainer: Bool { entries != nil || items != nil }
    var string: String? { if case .string(let string) = content { string } else { nil } }
    var boolean: Bool? { if case .boolean(let boolean) = content { boolean } else { nil } }

    /// The value as a message names it. A long string is left out, since it may be a pasted private key: the
    /// shortest, an Ed25519 key in base64, has 64 characters.
    var summary: String {
        switch content {
        case .string(let text): text.utf8.count < 64 ? "the string \(text.quoted)" : "a string"
        case .integer(let number): "the integer \(number)"
        case .real(let number): "the number \(number)"
        case .boolean(let flag): "<\(flag)/>"
        case .date: "a date"
        case .data: "data"
        case .array: "an array"
        case .dictionary: "a dictionary"
        case .unreadable(let words): words
        }
    }
}
