import FoundationEssentials
import PinlatchSupport
import PinlatchTestOpenSSL

/// Reads one HTTP/2 connection (RFC 9113), and gives each whole request a thread for its reply.
struct HTTP2Connection {
    private let session: ServerSession
    private let sender: FrameSender
    private var reader: RequestReader
    private var decoder: HeaderDecoder = .init()
    /// The requests whose bodies are still coming.
    private var arriving: [Int: ReceivedRequest] = [:]
    private var lastStream: Int = 0

    private static var preface: Data { Data("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n".utf8) }
    private static let initialWindowSetting: Int = 4
    private static let window: Int = 1 << 20

    init(session: ServerSession, reader: RequestReader) {
        self.session = session
        self.reader = reader
        sender = FrameSender(channel: reader.channel)
    }

    mutating func run() {
        defer { sender.end() }
        sender.send([
            Frame(
                kind: .settings,
                payload: Data(bigEndian: Self.initialWindowSetting, width: 2) + Data(bigEndian: Self.window)),
            Frame(kind: .windowUpdate, payload: Data(bigEndian: Self.window)),
        ])
        do throws(TestKitError) {
            guard try reader.bytes(Self.preface.count) == Self.preface else {
                throw TestKitError("the connection does not start with HTTP/2's preface")
            }
            while true { try handle(nextFrame()) }
        } catch {
            guard error != RequestReader.cutShort else { return }
            sender.send([.goAway(lastStream: lastStream, code: .protocolError, reason: error.description)])
        }
    }

    private mutating func nextFrame() throws(TestKitError) -> Frame {
        let head: Data = try reader.bytes(9)
        let size: Int = head.number(at: 0, width: 3)
        guard size <= Frame.payloadLimit else { throw TestKitError("a frame is larger than was allowed") }
        return Frame(
            kind: Frame.Kind(rawValue: head[head.startIndex + 3]),
            flags: Frame.Flags(rawValue: head[head.startIndex + 4]),
            stream: head.number(at: 5), payload: try reader.bytes(size))
    }

    private mutating func handle(_ frame: Frame) throws(TestKitError) {
        switch frame.kind {
        case .headers: try readHeaders(frame)
        case .data: try readData(frame)
        case .windowUpdate: sender.widen(frame.stream, by: frame.payload.number(at: 0))
        case .resetStream where frame.stream != 0:
            arriving[frame.stream] = nil
            sender.close(frame.stream)
            session.state.update {
                $0.streamResets.append(HTTP2ErrorCode(rawValue: UInt32(frame.payload.number(at: 0))))
            }
        case .settings where !frame.flags.contains(.acknowledges):
            for offset in stride(from: 0, to: frame.payload.count, by: 6)
            where frame.payload.number(at: offset, width: 2) == Self.initialWindowSetting {
                sender.setInitialWindow(frame.payload.number(at: offset + 2))
            }
            sender.send([Frame(kind: .settings, flags: .acknowledges)])
        case .ping where !frame.flags.contains(.acknowledges):
            sender.send([Frame(kind: .ping, flags: .acknowledges, payload: frame.payload)])
        case .continuation, .pushPromise, .resetStream: throw TestKitError("a frame is out of place")
        case .settings, .ping, .priority, .goAway, nil: break
        }
    }

    private mutating func readHeaders(_ first: Frame) throws(TestKitError) {
        var block = Data(try first.content())
        var frame: Frame = first
        while !frame.flags.contains(.endsHeaders) {
            frame = try nextFrame()
            guard frame.kind == .continuation, frame.stream == first.stream else {
                throw TestKitError("a header block is interrupted")
            }
            block += frame.payload
            guard block.count <= RequestReader.headLimit else { throw RequestReader.headTooLarge }
        }
        let fields: [(name: String, value: String)] = try decoder.decode(block)
        // A second block on a stream holds trailers, which are dropped.
        if arriving[first.stream] == nil {
            guard first.stream > lastStream, first.stream % 2 == 1 else {
                throw TestKitError("a new stream's number is even, or not the highest")
            }
            lastStream = first.stream
            arriving[first.stream] = try request(from: fields)
            sender.open(first.stream)
        }
        if first.flags.contains(.endsStream) { answer(first.stream) }
    }

    private func request(from fields: [(name: String, value: String)]) throws(TestKitError) -> ReceivedRequest {
        func value(_ name: String) -> String? { fields.first { $0.name == name }?.value }
        guard let method = value(":method"), let path = value(":path") else {
            throw TestKitError("a request lacks :method or :path")
        }
        let host: [(name: String, value: String)] = value(":authority").map { [("host", $0)] } ?? []
        return ReceivedRequest(
            method: method, target: path, version: "HTTP/2", headers: host + fields.filter { !$0.name.hasPrefix(":") },
            connection: reader.connection, handshake: reader.handshake)
    }

    private mutating func readData(_ frame: Frame) throws(TestKitError) {
        guard var request = arriving.removeValue(forKey: frame.stream) else {
            throw TestKitError("data came on a stream that is not open")
        }
        try reader.uploads.take(frame.content(), into: &request, on: reader.socket)
        arriving[frame.stream] = request
        let isLast: Bool = frame.flags.contains(.endsStream)
        if !frame.payload.isEmpty {
            sender.send(
                (isLast ? [0] : [0, frame.stream]).map {
                    Frame(kind: .windowUpdate, stream: $0, payload: Data(bigEndian: frame.payload.count))
                })
        }
        if isLast { answer(frame.stream) }
    }

    private mutating func answer(_ stream: Int) {
        guard let request = arriving.removeValue(forKey: stream) else { return }
        session.state.update { $0.requests.append(request) }
        startThread { [session, sender, channel = reader.channel] in
            StreamWriter(
                response: session.response(to: request), method: request.method, stream: stream, session: session,
                sender: sender, channel: channel
            ).write()
        }
    }
}
