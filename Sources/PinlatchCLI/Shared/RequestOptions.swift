import Foundation
import Pinlatch
import PinlatchCommandLine
import PinlatchSupport

extension Option {
    static let method: Option = Option("--request", "-X", value: "METHOD", help: "The method; GET, or POST with -d")
    static let header: Option = Option("--header", "-H", value: "HEADER", help: "Send 'Name: value'").repeating()
    static let data: Option = Option(
        "--data", "--data-binary", "-d", value: "DATA", help: "The body; @FILE reads a file, @- standard input"
    ).repeating()
    static let maxTime: Option = Option("--max-time", "-m", value: "SECONDS", help: "The time limit for each URL")
}

/// The parts of a request that curl's flags describe.
struct RequestOptions {
    private let method: RequestMethod
    private let body: Data?
    private let timeouts: TimeLimits?
    private var headers: HeaderFields = [:]

    /// A body is held in memory.
    private static let bodyLimit: Int = 256 << 20

    init(_ arguments: Arguments) throws {
        let lines: [(name: String, value: String?)] = try arguments.values(.header, Self.header)
        timeouts = try arguments.value(.maxTime, Self.limits)
        let parts: [Data] = try arguments.bytes(.data).map(Self.bodyPart)
        body = parts.isEmpty ? nil : parts.dropFirst().reduce(parts[0]) { $0 + "&".utf8 + $1 }
        method = try arguments.value(.method) { RequestMethod(rawValue: $0) } ?? (body == nil ? .get : .post)
        for case (let name, let value?) in lines { headers.add(name, value) }
        if body != nil, !lines.contains(where: { $0.name.lowercased() == "content-type" }) {
            headers.add("Content-Type", "application/x-www-form-urlencoded")
        }
    }

    func request(to url: URL) -> PinnedRequest {
        var request: PinnedRequest = PinnedRequest(url, method: method, headers: headers, body: body)
        request.timeouts = timeouts
        return request
    }

    /// As in curl, `Name:` sends no such field and `Name;` sends an empty one. The client checks the rest.
    private static func header(_ line: String) throws -> (name: String, value: String?) {
        guard let colon = line.utf8.firstIndex(of: UInt8(ascii: ":")) else {
            guard line.hasSuffix(";") else { throw CommandFailure("write a header as 'Name: value'") }
            return (String(line.dropLast()), "")
        }
        let value: Substring.UTF8View = line.utf8[colon...].dropFirst().drop { $0 == 0x20 || $0 == 0x09 }
        return (String(Substring(line.utf8[..<colon])), value.isEmpty ? nil : String(Substring(value)))
    }

    private static func bodyPart(_ value: Data) throws -> Data {
        guard value.first == UInt8(ascii: "@") else { return value }
        let path: String = try Arguments.text(value.dropFirst(), of: "the file name after @")
        return try path == "-" ? standardInput() : Data(readingFile: .file(path), limit: bodyLimit)
    }

    /// Not by way of `/dev/stdin`, which can't be opened when it is a socket.
    private static func standardInput() throws -> Data {
        var input: Data = Data()
        var buffer: [UInt8] = [UInt8](repeating: 0, count: 64 << 10)
        while input.count <= bodyLimit {
            let count: Int = read(STDIN_FILENO, &buffer, buffer.count)
            if count == 0 { return input }
            if count < 0, errno != EINTR { throw CommandFailure("can't read standard input: \(String(errno: errno))") }
            input += buffer.prefix(max(count, 0))
        }
        throw CommandFailure("standard input is larger than the limit of \(bodyLimit.byteSize)")
    }

    /// The limit that is asked for is the only one, so that a slow server gets all of it.
    private static func limits(_ text: String) throws -> TimeLimits {
        guard let seconds = Double(text), (0.001...1e9).contains(seconds) else {
            throw CommandFailure("write a number of seconds from 0.001 to 1000000000, such as 2.5")
        }
        return TimeLimits(connect: .seconds(seconds + 1), idle: .seconds(seconds + 1), total: .seconds(seconds))
    }
}
