import FoundationEssentials
import PinlatchSupport

/// The life of an open WebSocket. A task of its own reads, so that pings are answered while the app is busy.
final class WebSocketSession: Sendable {
    private struct State {
        var inbox: ArraySlice<WebSocketMessage> = []
        var inboxCost: Int = 0
        /// Whether the app has a message, and has not yet asked for the next.
        var isAppBusy: Bool = false
        /// Control frames that are still to go out, the one on its way included.
        var controls: ArraySlice<WebSocketFrame> = []
        var isClosing: Bool = false
        var hasDroppedMessage: Bool = false
        var hasSentClose: Bool = false
        var pings: UInt64 = 0
        var answeredPings: UInt64 = 0
        var closure: WebSocketClosure?
        var end: Result<Void, any Error>?
        var isAbandoned: Bool = false
    }

    /// Reading stops while the unread messages cost this much.
    private static let inboxLimit: Int = 256 << 10
    /// RFC 6455 §5.5.3 lets pings go unanswered if a later one is.
    private static let pongLimit: Int = 32
    private static let closingTime: Duration = .seconds(5)

    private let link: Link
    private let firstBytes: Data
    private let host: HostName
    private let options: WebSocketOptions
    private let idleLimit: Duration
    private let state: Awaited<State> = .init(State())
    /// Control frames may pass between a message's fragments, and other messages may not.
    private let messages: Turnstile = .init()
    private let frames: Turnstile = .init()

    init(_ link: Link, startingWith bytes: Data, to host: HostName, options: WebSocketOptions, idleLimit: Duration) {
        self.link = link
        firstBytes = bytes
        self.host = host
        self.options = options
        self.idleLimit = idleLimit
    }

    var closure: WebSocketClosure? { state.update { $0.closure } }

    func start() {
        Task.detached { [self] in
            let end: Result<Void, any Error>
            do { end = .success(try await read()) } catch { end = .failure(error) }
            state.update { $0.end = $0.end ?? end }
            link.end(with: closedError)
        }
    }

    func abandon() {
        state.update { $0.isAbandoned = true }
        link.end(with: CancellationError())
    }

    // MARK: The app's calls

    func receive() async throws -> WebSocketMessage? {
        try Task.checkCancellation()
        // What a peer sent before it was refused is not believed either.
        try link.checkPolicy()
        return try await state.take { state -> Result<WebSocketMessage?, any Error>? in
            state.isAppBusy = !state.inbox.isEmpty
            guard let message = state.inbox.first else { return state.end?.map { nil } }
            // A slice keeps what lies before its start.
            state.inbox[state.inbox.startIndex] = .binary(Data())
            state.inbox.removeFirst()
            state.inboxCost -= message.cost
            if state.inbox.isEmpty { state.inbox = [] }
            return .success(message)
        }.get()
    }

    func send(_ message: WebSocketMessage) async throws {
        try await messages.enter()
        defer { messages.leave() }
        for frame in WebSocketFrame.frames(of: message, size: options.fragmentSize) {
            do { try await write(frame) } catch is CancellationError where frame.opcode == .continuation {
                link.end(with: RequestError("a message was cancelled half-way, which ended the WebSocket"))
                throw CancellationError()
            }
        }
    }

    func ping() async throws {
        let number: UInt64 = state.update { state in
            state.pings += 1
            return state.pings
        }
        try await write(WebSocketFrame(.ping, Data(bigEndian: number, width: 8)))
        await state.wait(timeLimit: idleLimit) { $0.answeredPings >= number || $0.end != nil }
        guard state.update({ $0.answeredPings < number }) else { return }
        try Task.checkCancellation()
        throw state.update { $0.end == nil } ? silence : closedError
    }

    func close(with frame: WebSocketFrame) async {
        // Messages that are on their way go first.
        let hasTurn: Bool = (try? await messages.enter()) != nil
        enqueue(frame)
        if hasTurn { messages.leave() }
        // A cancelled task, as one that cleans up often is, still gets its frame out.
        _ = await Task { await state.wait(timeLimit: .seconds(1)) { $0.controls.isEmpty } }.value
        await state.wait(timeLimit: Self.closingTime - .seconds(1)) { $0.end != nil }
        state.update { $0.end = $0.end ?? .success(()) }
        await link.close(idleLimit: Self.closingTime, with: closedError)
    }

    // MARK: Reading

    private func read() async throws {
        var reader = WebSocketReader(messageLimit: options.maximumMessageSize)
        reader.add(firstBytes)
        do {
            while true {
                switch try reader.next() {
                case nil: reader.add(try await nextBytes())
                case .message(let message): try await deliver(message)
                case .ping(let payload): enqueue(WebSocketFrame(.pong, payload))
                case .pong(let payload): notePong(payload)
                case .close(let code, let reason):
                    let closure = WebSocketClosure(code: code, serverReason: reason)
                    let wasAskedFor: Bool = state.update { $0.isClosing }
                    state.update { $0.closure = closure }
                    await end(answering: .close(code), throwing: closedError)
                    guard closure.isOrderly || wasAskedFor else { throw closure }
                    return
                }
            }
        } catch let violation as WebSocketReader.Violation {
            let error = NetworkError(
                violation.code == .messageTooBig ? .bodyTooLarge : .badResponse, host: host, violation.reason)
            await end(answering: .close(violation.code), throwing: error)
            throw error
        } catch is NetworkError where state.update({ $0.hasSentClose && $0.closure == nil }) {
            // Some servers answer a close by hanging up.
        }
    }

    private func nextBytes() async throws -> Data {
        var deliveredAtPing: Int?
        while true {
            switch try await link.read(until: options.keepAlive.map { .now + $0.heldToACentury }) {
            case .bytes(let bytes): return bytes
            case .end: throw NetworkError(.connectionLost, host: host, "the connection ended with no close frame")
            case .silence:
                let delivered: Int = link.deliveredCount
                // On a slow path the ping may still be behind a large message, which is getting through.
                if let deliveredAtPing, delivered - deliveredAtPing < 4096 { throw silence }
                if deliveredAtPing == nil { enqueue(WebSocketFrame(.ping)) }
                deliveredAtPing = delivered
            }
        }
    }

    /// An app that is closing may read no more, and the server's answer lies behind what it has sent.
    private func deliver(_ message: WebSocketMessage) async throws {
        _ = try await state.take { state -> Bool? in
            guard state.inboxCost < Self.inboxLimit, !state.hasDroppedMessage else {
                // All later ones go too, so that what the app reads has no hole.
                state.hasDroppedMessage = state.isClosing || state.isAbandoned
                return state.hasDroppedMessage ? false : nil
            }
            state.inbox.append(message)
            state.inboxCost += message.cost
            return true
        }
    }

    private func notePong(_ payload: Data) {
        guard payload.count == 8 else { return }
        let number: UInt64 = payload.reduce(0) { $0 << 8 | UInt64($1) }
        state.update { if number <= $0.pings { $0.answeredPings = max($0.answeredPings, number) } }
    }

    /// The app gets a moment to answer the messages that came first.
    private func end(answering frame: WebSocketFrame, throwing error: any Error) async {
        await state.wait(timeLimit: .seconds(1)) { $0.isClosing || ($0.inbox.isEmpty && !$0.isAppBusy) }
        enqueue(frame)
        await state.wait(timeLimit: Self.closingTime) { $0.controls.isEmpty }
        if state.update({ !$0.controls.isEmpty }) { link.end(with: error) }
        await link.close(idleLimit: Self.closingTime, with: error)
    }

    // MARK: Writing

    /// The reader never waits to write, or it and a server that is waiting to write would hold each other up.
    private func enqueue(_ frame: WebSocketFrame) {
        let startsWriter: Bool = state.update { state in
            guard !state.isClosing else { return false }
            state.isClosing = frame.opcode == .close
            if state.controls.count >= Self.pongLimit { state.controls.removeLast() }
            state.controls.append(frame)
            return state.controls.count == 1
        }
        guard startsWriter else { return }
        Task.detached { [self] in
            var next: WebSocketFrame? = frame
            while let frame = next {
                try? await write(frame)
                next = state.update { state in
                    state.controls = state.controls.count > 1 ? state.controls.dropFirst() : []
                    return state.controls.first
                }
            }
        }
    }

    private func write(_ frame: WebSocketFrame) async throws {
        try await frames.enter()
        defer { frames.leave() }
        let isAllowed: Bool = state.update { state in
            defer { if frame.opcode == .close { state.hasSentClose = true } }
            return !state.hasSentClose && state.end == nil
        }
        guard isAllowed else { throw closedError }
        try await link.write(frame.encoded(masked: true), idleLimit: idleLimit)
    }

    private var silence: NetworkError {
        NetworkError(.timedOut, host: host, "the server did not answer a ping in time")
    }

    /// Why nothing more can be sent.
    private var closedError: any Error {
        state.update { state in
            if case .failure(let error) = state.end { return error }
            return state.closure ?? RequestError("the WebSocket has been closed")
        }
    }
}

extension WebSocketMessage {
    /// Its bytes, and a share for holding it, so that empty ones count too.
    fileprivate var cost: Int {
        switch self {
        case .text(let text): 64 + text.utf8.count
        case .binary(let data): 64 + data.count
        }
    }
}
