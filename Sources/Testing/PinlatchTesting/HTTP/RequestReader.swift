import FoundationEssentials
import PinlatchSupport
import PinlatchTestOpenSSL

/// Reads HTTP/1.1 requests from a channel (RFC 9112), strictly, so that a client's mistake shows.
struct RequestReader {
    let channel: any ByteChannel
    let socket: StreamSocket
    let connection: Int
    var handshake: TestHandshake?
    var uploads: UploadHandling = .keep
    /// Sees every byte before it is parsed.
    var observe: (Data) -> Void = { _ in }
    /// Bytes that were received after the last request.
    var unread: Data = .init()

    static let headLimit: Int = 1 << 20
    static let bodyLimit: Int = 256 << 20

    /// Nil if the stream ends between requests.
    mutating func next() throws(TestKitError) -> ReceivedRequest? {
        guard !unread.isEmpty || fill() else { return nil }
        var budget: Int = Self.headLimit
        let words: [Substring] = try line(within: &budget).split(separator: " ", omittingEmptySubsequences: false)
        guard words.count == 3, !words.contains(""), words[2] == "HTTP/1.1" || words[2] == "HTTP/1.0" else {
            throw TestKitError("the request line is not METHOD TARGET HTTP/1.1")
        }
        var request = ReceivedRequest(
            method: String(words[0]), target: String(words[1]), version: String(words[2]),
            headers: try fields(within: &budget), connection: connection, handshake: handshake)
        if request.header("Expect")?.lowercased() == "100-continue" {
            channel.write(Data("HTTP/1.1 100 Continue\r\n\r\n".utf8))
        }
        switch (request.header("Transfer-Encoding")?.lowercased(), request.header("Content-Length")) {
        case (nil, nil): break
        case (nil, let length?): try readBody(size(length, radix: 10), into: &request)
        case ("chunked", nil): try readChunks(into: &request)
        default: throw TestKitError("a body takes either Content-Length or Transfer-Encoding: chunked")
        }
        return request
    }

    private mutating func fields(within budget: inout Int) throws(TestKitError) -> [(name: String, value: String)] {
        var fields: [(name: String, value: String)] = []
        while case let text = try line(within: &budget).utf8, !text.isEmpty {
            let name = String(decoding: text.prefix { $0 != UInt8(ascii: ":") }, as: UTF8.self)
            guard name.utf8.count < text.count, !name.isEmpty, name.utf8.allSatisfy({ (33...126).contains($0) }) else {
                throw TestKitError("a header line is not NAME: VALUE")
            }
            let value = String(decoding: text.dropFirst(name.utf8.count + 1), as: UTF8.self)
            fields.append((name, value.withoutBlanks))
        }
        return fields
    }

    private mutating func readChunks(into request: inout ReceivedRequest) throws(TestKitError) {
        while true {
            var budget: Int = Self.headLimit
            let digits = String(try line(within: &budget).prefix { $0 != ";" })
            let size: Int = try size(digits, radix: 16)
            if size == 0 {
                _ = try fields(within: &budget)
                return
            }
            try readBody(size, into: &request)
            guard try bytes(2) == Self.lineEnd else { throw TestKitError("a chunk is longer than its size") }
        }
    }

    private mutating func readBody(_ count: Int, into request: inout ReceivedRequest) throws(TestKitError) {
        var left: Int = count
        while left > 0 {
            guard !unread.isEmpty || fill() else { throw Self.cutShort }
            let part: Data = unread.prefix(left)
            unread = unread.dropFirst(part.count)
            left -= part.count
            try uploads.take(part, into: &request, on: socket)
        }
    }

    private mutating func line(within budget: inout Int) throws(TestKitError) -> String {
        while true {
            if let end = unread.prefix(budget).firstIndex(of: UInt8(ascii: "\n")) {
                let line: Data = try bytes(end - unread.startIndex + 1)
                budget -= line.count
                guard line.suffix(2) == Self.lineEnd, !line.dropLast(2).contains(where: { $0 == 0 || $0 == 13 }) else {
                    throw TestKitError("a line holds a bare CR, LF or NUL")
                }
                return String(decoding: line.dropLast(2), as: UTF8.self)
            }
            guard unread.count < budget else { throw Self.headTooLarge }
            guard fill() else { throw Self.cutShort }
        }
    }

    mutating func bytes(_ count: Int) throws(TestKitError) -> Data {
        var taken = Data()
        while taken.count < count {
            guard !unread.isEmpty || fill() else { throw Self.cutShort }
            let part: Data = unread.prefix(count - taken.count)
            taken += part
            unread = unread.dropFirst(part.count)
        }
        return taken
    }

    private mutating func fill() -> Bool {
        guard let data = channel.read() else { return false }
        observe(data)
        unread = unread.isEmpty ? data : Data(unread) + data
        return true
    }

    private func size(_ digits: String, radix: Int) throws(TestKitError) -> Int {
        guard digits.allSatisfy(\.isHexDigit), let size = Int(digits, radix: radix),
            size <= Self.bodyLimit || !uploads.keepsBytes
        else { throw Self.badLength }
        return size
    }

    private static let lineEnd: Data = .init("\r\n".utf8)
    static let headTooLarge: TestKitError = .init(
        "the headers are larger than the limit of \(headLimit.byteSize)")
    static let badLength: TestKitError = .init(
        "the body's length is no number within the limit of \(bodyLimit.byteSize)")
    static let cutShort: TestKitError = .init("the connection ended inside a request")
}
