import Foundation
import Pinlatch
import PinlatchCommandLine
import PinlatchCurl
import PinlatchSupport

extension Option {
    static let method: Option = .init("--request", "-X", value: "METHOD", help: "The method; GET, or POST with -d")
    package static let header: Option = .init("--header", "-H", value: "HEADER", help: "Send 'Name: value'").repeating()
    static let data: Option = .init(
        "--data", "--data-binary", "-d", value: "DATA", help: "The body; @FILE reads a file, @- standard input"
    ).repeating()
    package static let maxTime: Option = .init(
        "--max-time", "-m", value: "SECONDS", help: "The time limit for each URL")
}

/// The parts of a request that curl's flags describe.
package struct RequestOptions {
    private let method: RequestMethod
    private let body: RequestBody?
    private let timeouts: TimeLimits?
    private var headers: HeaderFields = [:]

    /// For input of unknown length, such as a pipe, which is held in memory.
    private static let bodyLimit: Int = 256 << 20
    /// Smaller files are read at once, since those in /proc and /sys misstate their size.
    private static let smallestStreamedFile: Int = 128 << 10

    package init(_ arguments: Arguments) throws {
        let lines: [(name: String, value: String?)] = try arguments.values(.header, Self.header)
        timeouts = try arguments.timeLimits()
        let parts: [UploadPart] = try arguments.bytes(.data).flatMap { [.data(Data("&".utf8)), try Self.bodyPart($0)] }
        body = parts.isEmpty ? nil : RequestBody(parts: Array(parts.dropFirst()), contentType: nil)
        method = try arguments.value(.method) { RequestMethod(rawValue: $0) } ?? (body == nil ? .get : .post)
        for case (let name, let value?) in lines { headers.add(name, value) }
        if body != nil, !lines.contains(where: { $0.name.lowercased() == "content-type" }) {
            headers.add("Content-Type", "application/x-www-form-urlencoded")
        }
    }

    package func request(to url: URL) -> PinnedRequest {
        var request = PinnedRequest(url, method: method, headers: headers)
        request.body = body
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

    private static func bodyPart(_ value: Data) throws -> UploadPart {
        guard value.first == UInt8(ascii: "@") else { return .data(value) }
        let path: String = try Arguments.text(value.dropFirst(), of: "the file name after @")
        guard path != "-" else { return .data(try standardInput()) }
        if let file = stat.of(path), file.isA(S_IFREG), file.st_size >= smallestStreamedFile, access(path, R_OK) == 0 {
            return .file(try .file(path))
        }
        return .data(try Data(readingFile: .file(path), limit: bodyLimit))
    }

    private static func standardInput() throws -> Data {
        var input = Data()
        while input.count <= bodyLimit {
            guard let more = try StandardInput.read() else { return input }
            input += more
        }
        throw CommandFailure("standard input is larger than the limit of \(bodyLimit.byteSize)")
    }
}

extension Arguments {
    /// The limit that is asked for is the only one, so that a slow server gets all of it.
    package func timeLimits() throws -> TimeLimits? {
        try value(.maxTime) { try Duration(seconds: $0, from: 0.001) }.map {
            TimeLimits(connect: $0 + .seconds(1), idle: $0 + .seconds(1), total: $0)
        }
    }
}

extension Duration {
    package init(seconds text: String, from least: Double) throws {
        guard let seconds = Double(text), (least...1e9).contains(seconds) else {
            throw CommandFailure("write a number of seconds from \(least) to 1000000000, such as 2.5")
        }
        self = .seconds(seconds)
    }
}
