import Foundation
import Pinlatch
import PinlatchCommandLine
import PinlatchFetch
import PinlatchSupport

extension Option {
    static let alpn: Option = Option("--alpn", value: "NAME", help: "Offer this protocol, such as h2").repeating()
}

extension Arguments {
    /// Lists such as `h2,http/1.1` are taken too.
    func protocols() throws -> [String] {
        try values(.alpn) { $0.split(separator: ",", omittingEmptySubsequences: false).map(String.init) }.flatMap(
            \.self)
    }
}

/// `pinlatch connect`.
struct Connect {
    static let command: Command = .init(
        "connect", summary: "Join standard input and output to a TLS stream or a WebSocket, under a policy",
        operands: .one("HOST:PORT|wss://URL"),
        options: Option.ofAClient + [.alpn, halfClose, .header, subprotocol, wait, .maxTime],
        example: "printf 'PING\\r\\n' | pinlatch connect --policy Info.plist redis.example.com:6380"
    ) { try await Connect(arguments: $0, console: $1).run() }

    private static let wait: Option = .init(
        "--wait", value: "SECONDS", help: "After the end of input, leave once the server is silent this long; default 3"
    )
    private static let halfClose: Option = .init("--half-close", help: "Tell a stream's server of the end of input")
    private static let subprotocol: Option = Option(
        "--subprotocol", value: "NAME", help: "Offer this WebSocket subprotocol"
    ).repeating()
    private static let lineLimit: Int = 16 << 20

    let arguments: Arguments
    let console: Console
    /// When the server last sent something, or nil while that is being printed.
    private let lastHeard: Locked<ContinuousClock.Instant?> = .init(.now)

    private let start: ContinuousClock.Instant = .now

    private func run() async throws -> ExitStatus {
        let target: String = arguments.operands.first ?? ""
        let isWebSocket: Bool = target.contains("://")
        for option in isWebSocket ? [.alpn, Self.halfClose] : [.header, Self.subprotocol] where arguments.has(option) {
            throw CommandFailure("\(option) is for \(isWebSocket ? "HOST:PORT" : "a wss:// URL")")
        }
        let url: URL = try isWebSocket ? URLArgument(webSocket: target).url : URLArgument(endpoint: target).url
        let quiet: Duration = try arguments.value(Self.wait) { try Duration(seconds: $0, from: 0) } ?? .seconds(3)
        let client: PinnedClient = try await arguments.client(reportingOn: console, isLongLived: true)
        var status: ExitStatus = .success
        do {
            try await isWebSocket ? talk(to: url, by: client, quiet: quiet) : pipe(to: url, by: client, quiet: quiet)
        } catch {
            status = console.report(error)
        }
        await client.waitForReports()
        return status
    }

    private func pipe(to url: URL, by client: PinnedClient, quiet: Duration) async throws {
        let origin: Origin = try RequestTarget(url).origin
        let stream: PinnedStream = try await client.connect(
            host: origin.host.description, port: origin.port, alpn: arguments.protocols(),
            timeouts: arguments.timeLimits())
        try await join(quiet: quiet) {
            for try await bytes in StandardInput() { try await stream.write(bytes) }
            if arguments.has(Self.halfClose) { try await stream.finishWriting() }
        } receiving: {
            var text = TerminalText()
            defer { console.output.write(text.rest) }
            for try await bytes in stream {
                guard try await show(console.output.isTerminal ? text.escape(bytes) : bytes) else { return }
            }
        }
        await stream.close()
    }

    private func talk(to url: URL, by client: PinnedClient, quiet: Duration) async throws {
        let socket: WebSocket = try await client.webSocket(
            RequestOptions(arguments).request(to: url),
            options: WebSocketOptions(subprotocols: arguments.values(Self.subprotocol) { $0 }))
        try await join(quiet: quiet) {
            var line = Data()
            for try await bytes in StandardInput() {
                for (index, part) in bytes.split(separator: 0x0A, omittingEmptySubsequences: false).enumerated() {
                    if index > 0 {
                        try await socket.send(Self.text(of: line))
                        line = Data()
                    }
                    line += part
                }
                guard line.count <= Self.lineLimit else {
                    throw CommandFailure("a line of input passes the limit of \(Self.lineLimit.byteSize)")
                }
            }
            if !line.isEmpty { try await socket.send(Self.text(of: line)) }
        } receiving: {
            for try await message in socket {
                guard try await show(Data((line(for: message) + "\n").utf8)) else { return }
            }
        }
        try await socket.close()
    }

    /// Ends when the server does, or has been quiet for long enough since the end of input.
    private func join(
        quiet: Duration, sending: @escaping @Sendable () async throws -> Void,
        receiving: @escaping @Sendable () async throws -> Void
    ) async throws {
        let total: Duration? = try arguments.timeLimits()?.total
        try await withThrowingTaskGroup(of: Void.self) { group in
            group.addTask(operation: receiving)
            group.addTask {
                // The server may have answered and left, and its answer is still to be printed.
                var failure: (any Error)?
                do { try await sending() } catch  where error is NetworkError || error is WebSocketClosure {
                    failure = error
                }
                repeat { try await Task.sleep(for: max(quiet, .milliseconds(1))) } while !isQuiet(for: quiet)
                if let failure { throw failure }
            }
            if let total {
                group.addTask {
                    try await Task.sleep(until: start + total)
                    throw CommandFailure(
                        "failed (timed-out): the time of \(Option.maxTime) has passed", status: .network)
                }
            }
            defer { group.cancelAll() }
            try await group.next()
        }
    }

    private func isQuiet(for time: Duration) -> Bool { lastHeard.current.map { $0 + time <= .now } ?? false }

    /// False once the output's reader has gone.
    private func show(_ bytes: Data) async throws -> Bool {
        lastHeard.withLock { $0 = nil }
        defer { lastHeard.withLock { $0 = .now } }
        try await BlockingQueue().runToEnd { console.output.write(bytes) }
        return !console.output.isBroken
    }

    /// A line break within a message is escaped, so that a line is always one message.
    private func line(for message: WebSocketMessage) -> String {
        switch message {
        case .binary(let data): "base64:" + data.base64EncodedString()
        case .text(let text) where console.output.isTerminal: text.printable
        case .text(let text):
            text.unicodeScalars.map { $0 == "\n" || $0 == "\r" ? String($0).printable : String($0) }.joined()
        }
    }

    private static func text(of line: Data) throws -> String {
        try Arguments.text(line.last == 0x0D ? line.dropLast() : line, of: "a line of input")
    }
}

extension WebSocketClosure: StatusError {
    package var exitStatus: ExitStatus { .network }
}
