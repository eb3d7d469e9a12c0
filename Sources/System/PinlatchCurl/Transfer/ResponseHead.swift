import FoundationEssentials
import PinlatchSupport

/// The status and header fields of a final response.
package struct ResponseHead: Sendable {
    package var status: Int = 0
    /// The version as the status line writes it, such as `1.1` or `2`.
    package var version: String = ""
    package var fields: [(name: String, value: String)] = []

    /// The length that the body will have when it is delivered, if the head says.
    func bodyLength(isDecoded: Bool) -> Int64? {
        guard items("transfer-encoding").isEmpty, !isDecoded || items("content-encoding").isEmpty else { return nil }
        return items("content-length").first.flatMap { Int64($0) }
    }

    /// Whether only the close of the connection marks the body's end (RFC 9112 §6.3 and §9.8).
    var endsWithConnection: Bool {
        guard version != "2", status != 204, status != 304 else { return false }
        return items("transfer-encoding").last.map { $0.lowercased() != "chunked" } ?? items("content-length").isEmpty
    }

    /// libcurl takes the last of several lengths, and passes over one that it can't read.
    fileprivate func checkLength() throws(TransferFailure) {
        let lengths: [Int64] = items("content-length").map { Int64($0) ?? -1 }
        guard lengths.allSatisfy({ $0 >= 0 && $0 == lengths.first }) else {
            throw TransferFailure(.badResponse, "the response's Content-Length is unreadable, or has two values")
        }
    }

    private func items(_ name: String) -> [Substring] {
        var found: [Substring] = []
        for field in fields where field.name.isEqual(ignoringCase: name) {
            let isOneWord: Bool = !field.value.isEmpty && !field.value.utf8.contains(where: Self.isSeparator)
            if isOneWord {
                found.append(field.value[...])
            } else {
                found += field.value.utf8.split(whereSeparator: Self.isSeparator).map(Substring.init)
            }
        }
        return found
    }

    private static func isSeparator(_ byte: UInt8) -> Bool {
        byte == UInt8(ascii: ",") || byte <= 0x20
    }
}

/// Gathers the header lines that libcurl has split and checked. Interim responses and trailers are counted and dropped.
package struct ResponseHeadReader {
    package static let byteLimit: Int = 256 << 10

    package private(set) var head: ResponseHead = .init()
    package private(set) var isComplete: Bool = false
    private var byteCount: Int = 0

    package init() {}

    package mutating func read(_ line: some BidirectionalCollection<UInt8>) throws(TransferFailure) {
        byteCount += line.count
        guard byteCount <= Self.byteLimit else {
            throw TransferFailure(.headersTooLarge, "the response headers pass the limit of \(Self.byteLimit.byteSize)")
        }
        guard !isComplete else { return }
        if head.status == 0 {
            try readStatus(line)
        } else if line.allSatisfy({ $0 == 0x0D || $0 == 0x0A }) {
            try head.checkLength()
            if head.status >= 200 { isComplete = true } else { head = ResponseHead() }
        } else if line.first == 0x20 || line.first == 0x09, let last = head.fields.indices.last {
            // A folded line continues the field above it (RFC 9112 §5.2).
            head.fields[last].value += " " + Self.text(line)
        } else if let colon = line.firstIndex(of: UInt8(ascii: ":")) {
            head.fields.append((Self.text(line[..<colon]), Self.text(line[colon...].dropFirst())))
        } else {
            throw TransferFailure(.badResponse, "a response header has no colon")
        }
    }

    private mutating func readStatus(_ line: some BidirectionalCollection<UInt8>) throws(TransferFailure) {
        let words = line.split(separator: 0x20, maxSplits: 2)
        guard words.count >= 2, let status = Int(Self.text(words[1])), (100...999).contains(status), status != 101
        else {
            throw TransferFailure(.badResponse, "the response has no usable HTTP status line")
        }
        head.status = status
        head.fields.reserveCapacity(16)
        head.version = Self.text(words[0].dropFirst("HTTP/".utf8.count))
    }

    /// Trims white space, and reads UTF-8 where it is that and Latin-1 otherwise, so that no byte is lost.
    private static func text(_ bytes: some BidirectionalCollection<UInt8>) -> String {
        guard let start = bytes.firstIndex(where: { $0 > 0x20 }), let end = bytes.lastIndex(where: { $0 > 0x20 }) else {
            return ""
        }
        let trimmed = bytes[start...end]
        if trimmed.allSatisfy({ $0 < 0x80 }) { return String(decoding: trimmed, as: UTF8.self) }
        return String(validating: trimmed, as: UTF8.self)
            ?? String(String.UnicodeScalarView(trimmed.map { Unicode.Scalar($0) }))
    }
}
