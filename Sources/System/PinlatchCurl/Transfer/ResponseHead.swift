import FoundationEssentials
import PinlatchSupport

/// The status and header fields of a final response.
package struct ResponseHead: Sendable {
    package var status: Int = 0
    /// The version as the status line writes it, such as `1.1` or `2`.
    package var version: String = ""
    package var fields: ResponseFields = .init()
    fileprivate var statedLength: Int64?
    /// Nil with no `Transfer-Encoding`.
    fileprivate var isChunked: Bool?

    var hasBody: Bool { status != 204 && status != 304 }

    /// The length that the body will have when it is delivered, if the head says.
    func bodyLength(isDecoded: Bool) -> Int64? {
        isChunked == nil && (!isDecoded || fields.values(for: "content-encoding").isEmpty) ? statedLength : nil
    }

    /// Whether only the close of the connection marks the body's end (RFC 9112 §6.3 and §9.8).
    var endsWithConnection: Bool { hasBody && isChunked.map(!) ?? (statedLength == nil) && version != "2" }

    /// libcurl takes the last of several lengths, and passes over one that it can't read.
    fileprivate mutating func readFraming() throws(TransferFailure) {
        for index in fields.indices {
            if fields.isNamed("content-length", at: index) {
                let value: ArraySlice<UInt8> = fields.valueBytes(at: index)
                let items = value.contains(where: Self.separates) ? value.split(whereSeparator: Self.separates) : []
                if items.isEmpty { try note(length: value) }
                for item in items { try note(length: item) }
            } else if fields.isNamed("transfer-encoding", at: index),
                let last = fields.valueBytes(at: index).split(whereSeparator: Self.separates).last
            {
                isChunked = ResponseFields.areEqual(last, "chunked")
            }
        }
    }

    private mutating func note(length digits: ArraySlice<UInt8>) throws(TransferFailure) {
        guard digits.first != UInt8(ascii: "+"), let length = Int64(String(decoding: digits, as: UTF8.self)),
            length >= 0, length == statedLength ?? length
        else { throw TransferFailure(.badResponse, "the response's Content-Length is unreadable, or has two values") }
        statedLength = length
    }

    private static func separates(_ byte: UInt8) -> Bool { byte == UInt8(ascii: ",") || byte <= 0x20 }
}

/// A response's header fields as they came. Each becomes text only when it is asked for.
package struct ResponseFields: RandomAccessCollection, Sendable {
    /// Where a field's parts are among the bytes. Its value runs to the next field's name.
    private struct Mark {
        let name: Int32
        let nameLength: Int32
        let value: Int32
    }

    /// The lines, with folds undone.
    private var bytes: [UInt8] = []
    private var marks: [Mark] = []

    package init() {}

    package var startIndex: Int { 0 }
    package var endIndex: Int { marks.count }

    package subscript(position: Int) -> (name: String, value: String) {
        (Self.text(bytes[name(at: position)]), value(at: position))
    }

    package func values(for name: String) -> [String] {
        marks.indices.compactMap { isNamed(name, at: $0) ? value(at: $0) : nil }
    }

    @inline(__always)
    fileprivate func isNamed(_ name: String, at index: Int) -> Bool {
        marks[index].nameLength == name.utf8.count && Self.areEqual(bytes[self.name(at: index)], name)
    }

    fileprivate func valueBytes(at index: Int) -> ArraySlice<UInt8> {
        bytes[Int(marks[index].value)..<(index + 1 < marks.count ? Int(marks[index + 1].name) : bytes.count)].trimmed
    }

    fileprivate mutating func add(_ line: UnsafeRawBufferPointer, name: Range<Int>, colon: Int) {
        if marks.isEmpty {
            bytes.reserveCapacity(480)
            marks.reserveCapacity(12)
        }
        let start = Int32(bytes.count)
        marks.append(
            Mark(name: start + Int32(name.lowerBound), nameLength: Int32(name.count), value: start + Int32(colon + 1)))
        bytes.append(contentsOf: line)
    }

    fileprivate mutating func continueLast(with line: UnsafeRawBufferPointer) {
        bytes.removeSubrange(bytes[...].trimmed.endIndex...)
        bytes.append(0x20)
        bytes.append(contentsOf: line[...].trimmed)
    }

    fileprivate static func areEqual(_ bytes: some Collection<UInt8>, _ name: String) -> Bool {
        func folded(_ byte: UInt8) -> UInt8 { byte &- 0x41 < 26 ? byte | 0x20 : byte }
        return bytes.elementsEqual(name.utf8) { folded($0) == folded($1) }
    }

    private func name(at index: Int) -> Range<Int> {
        Int(marks[index].name)..<Int(marks[index].name + marks[index].nameLength)
    }

    private func value(at index: Int) -> String {
        let value: ArraySlice<UInt8> = valueBytes(at: index)
        if let text = String(validating: value, as: UTF8.self) { return text }
        guard isNamed("location", at: index) else { return Self.text(value) }
        // As text, a URL would be asked for in other bytes than the server gave.
        return value.map { $0 < 0x80 ? String(Unicode.Scalar($0)) : "%" + [$0].hex.uppercased() }.joined()
    }

    /// UTF-8 where it is that and Latin-1 otherwise, so that no byte is lost.
    private static func text(_ bytes: ArraySlice<UInt8>) -> String {
        String(validating: bytes, as: UTF8.self) ?? String(bytes: bytes, encoding: .isoLatin1) ?? ""
    }
}

/// Gathers the header lines that libcurl has split and checked. Interim responses and trailers are counted and dropped.
package struct ResponseHeadReader {
    package enum Line {
        case status
        /// Or a trailer.
        case field
        case endOfInterim
        case endOfHead
    }

    package static let byteLimit: Int = 256 << 10

    package private(set) var head: ResponseHead = .init()
    package private(set) var isComplete: Bool = false
    private var byteCount: Int = 0
    private let allowsUpgrade: Bool

    /// With `allowsUpgrade`, a 101 is a final response.
    package init(allowsUpgrade: Bool = false) {
        self.allowsUpgrade = allowsUpgrade
    }

    package mutating func read(_ line: UnsafeRawBufferPointer) throws(TransferFailure) -> Line {
        byteCount += line.count
        guard byteCount <= Self.byteLimit else {
            throw TransferFailure(.headersTooLarge, "the response headers pass the limit of \(Self.byteLimit.byteSize)")
        }
        guard !isComplete else { return .field }
        if head.status == 0 {
            try readStatus(line)
            return .status
        } else if line.allSatisfy({ $0 == 0x0D || $0 == 0x0A }) {
            try head.readFraming()
            if head.status >= 200 || head.status == 101 { isComplete = true } else { head = ResponseHead() }
            return isComplete ? .endOfHead : .endOfInterim
        } else if line.first == 0x20 || line.first == 0x09, !head.fields.isEmpty {
            // A folded line continues the field above it (RFC 9112 §5.2).
            head.fields.continueLast(with: line)
        } else if let colon = line.firstIndex(of: UInt8(ascii: ":")) {
            let name: Slice<UnsafeRawBufferPointer> = line[..<colon].trimmed
            // libcurl would pass over such a field, and end the body where the server did not mean it to.
            if name.count != colon,
                ["content-length", "transfer-encoding"].contains(where: { ResponseFields.areEqual(name, $0) })
            {
                throw TransferFailure(.badResponse, "the response's length or framing has white space in its name")
            }
            head.fields.add(line, name: name.startIndex..<name.endIndex, colon: colon)
        } else {
            throw TransferFailure(.badResponse, "a response header has no colon")
        }
        return .field
    }

    private mutating func readStatus(_ line: UnsafeRawBufferPointer) throws(TransferFailure) {
        let first: Slice<UnsafeRawBufferPointer> = line.prefix { $0 != 0x20 }
        let digits: Slice<UnsafeRawBufferPointer> = line[first.endIndex...].drop { $0 == 0x20 }.prefix { $0 > 0x20 }
        let status: Int =
            digits.count == 3 && digits.allSatisfy { $0 &- 0x30 < 10 }
            ? digits.reduce(0) { $0 * 10 + Int($1 - 0x30) } : 0
        guard status >= 100, status != 101 || allowsUpgrade, first.starts(with: "HTTP/".utf8) else {
            throw TransferFailure(.badResponse, "the response has no usable HTTP status line")
        }
        head.status = status
        head.version = String(
            decoding: UnsafeRawBufferPointer(rebasing: first.dropFirst("HTTP/".utf8.count)), as: UTF8.self)
    }
}

extension BidirectionalCollection<UInt8> where Index == Int, SubSequence == Self {
    /// Without white space and control characters at either end.
    fileprivate var trimmed: Self {
        var start: Int = startIndex
        var end: Int = endIndex
        while start < end, self[start] <= 0x20 { start += 1 }
        while start < end, self[end - 1] <= 0x20 { end -= 1 }
        return self[start..<end]
    }
}
