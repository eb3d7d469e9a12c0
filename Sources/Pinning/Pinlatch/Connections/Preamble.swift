import FoundationEssentials
import PinlatchCurl
import PinlatchSupport

/// The cleartext that a protocol exchanges before it starts TLS, as SMTP, IMAP and PostgreSQL do.
///
/// The peer has not been judged yet: send no secret, and believe nothing that is read. It is good only within the
/// closure that it is given to, for 64 KiB in all, and within the connect time limit.
public final class Preamble: Sendable {
    private static let limit: Int = 64 << 10

    private let link: Link
    private let host: HostName
    private let deadline: ContinuousClock.Instant
    /// The bytes that may still move. Nil once the closure has returned.
    private let allowance: Locked<Int?> = .init(limit)
    /// Held over each call, so that none is under way when TLS starts.
    private let turn: Turnstile = .init()

    private init(on link: Link, to host: HostName, until deadline: ContinuousClock.Instant) {
        self.link = link
        self.host = host
        self.deadline = deadline
    }

    static func run(
        _ body: (Preamble) async throws -> Void, on link: Link, to host: HostName, until end: ContinuousClock.Instant
    ) async throws {
        let preamble = Preamble(on: link, to: host, until: end)
        defer { preamble.allowance.withLock { $0 = nil } }
        try await body(preamble)
        try await preamble.move(0) { preamble.allowance.withLock { $0 = nil } }
    }

    /// Sends bytes.
    public func write(_ data: Data) async throws {
        try await move(data.count) { try await link.write(data, idleLimit: deadline - .now) }
    }

    /// Sends text as UTF-8. No line break is added.
    public func write(_ text: String) async throws { try await write(Data(text.utf8)) }

    /// Reads exactly this many bytes.
    public func read(count: Int) async throws -> Data {
        guard count >= 0 else { throw RequestError("a count of bytes can't be negative") }
        return try await move(count) {
            var bytes = Data()
            while bytes.count < count {
                switch try await link.read(upTo: count - bytes.count, until: deadline) {
                case .bytes(let more): bytes += more
                case .end: throw TransferFailure(.connectionLost, "the connection closed before TLS had started")
                case .silence: throw TransferFailure(.timedOut, "the preamble passed the connect time limit")
                }
            }
            return bytes
        }
    }

    /// Reads a line, and returns it without its LF or CR LF.
    public func readLine() async throws -> String {
        var line = Data()
        while line.last != UInt8(ascii: "\n") { line += try await read(count: 1) }
        return String(decoding: line.dropLast(line.dropLast().last == UInt8(ascii: "\r") ? 2 : 1), as: UTF8.self)
    }

    private func move<Result>(_ count: Int, _ work: () async throws -> Result) async throws -> Result {
        try await turn.enter()
        defer { turn.leave() }
        try allowance.withLock { allowance in
            guard let left = allowance else { throw RequestError("a preamble can't be used after its closure") }
            guard count <= left else {
                throw NetworkError(.badResponse, host: host, "the preamble passes the limit of \(Self.limit.byteSize)")
            }
            allowance = left - count
        }
        do { return try await work() } catch let failure as TransferFailure { throw failure.error(for: host) }
    }
}
