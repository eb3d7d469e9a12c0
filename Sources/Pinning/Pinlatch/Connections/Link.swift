import FoundationEssentials
import Glibc
import PinlatchCurl
import PinlatchOpenSSL
import PinlatchSupport

/// One connection that isn't libcurl's: a socket and the TLS over it, as async calls. Once a gate has admitted it, that
/// gate is asked before any byte moves.
///
/// Nothing is buffered. A call moves bytes on the caller's own task, so a slow reader holds the peer back.
final class Link: Sendable {
    private struct Connection {
        let socket: OpenSocket
        var wire: any Wire
        var gate: ConnectionGate?
        var hasFinishedSending: Bool = false
        var steps: Int = 0
        var writtenCount: Int = 0
    }

    private enum State {
        case open(Connection)
        case ended(any Error)
    }

    private static let chunkSize: Int = 64 << 10

    private let state: Locked<State>
    private let reading: Turnstile = .init()
    private let writing: Turnstile = .init()

    init(over socket: OpenSocket) {
        state = Locked(.open(Connection(socket: socket, wire: socket)))
    }

    // MARK: Opening

    /// Puts TLS over the wire. The handshake's steps run on `executor`, since a judge may block.
    func secure(
        by judge: any HandshakeJudge, as host: HostName, offering protocols: [String],
        until deadline: ContinuousClock.Instant, on executor: any TaskExecutor
    ) async throws {
        try withConnection { connection in
            var byte: UInt8 = 0
            if case .moved = withUnsafeMutableBytes(of: &byte, connection.wire.receive) { throw Self.unreadCleartext }
            do throws(OpenSSLError) {
                connection.wire = try ClientSession(
                    over: connection.wire, judge: judge, serverName: host.isIPAddress ? nil : host.description,
                    protocols: protocols)
            } catch {
                throw TransferFailure(.unavailable, error.description)
            }
        }
        let step: WireStep? = try await withTaskExecutorPreference(executor) {
            try await drive(until: deadline) { ($0.wire as? ClientSession)?.shakeHands() ?? .ended }
        }
        switch step {
        case .moved: return
        case .failed(let reason): throw TransferFailure(handshake: reason)
        case nil: throw TransferFailure(.timedOut, "the handshake passed the connect time limit")
        default: throw TransferFailure(.tls, "the server ended the handshake")
        }
    }

    /// Anyone on the path could have written such bytes, to be taken for the server's after the upgrade.
    static var unreadCleartext: TransferFailure {
        TransferFailure(.tls, "cleartext from the server was left unread when TLS was to start")
    }

    /// Asks the gate for its leave, and stays under it. Returns the protocol that ALPN chose.
    func enter(_ gate: ConnectionGate, isSecure: Bool) throws -> String? {
        try withConnection { connection in
            let tls: ClientConnection? = isSecure ? (connection.wire as? ClientSession)?.connection : nil
            guard gate.admits(tls) else { throw TransferFailure(.barred) }
            gate.settle()
            connection.gate = gate
            connection.socket.keepUnder { [weak self] in try? self?.withConnection { _ in } }
            return tls?.chosenProtocol
        }
    }

    // MARK: Moving bytes

    enum Input {
        case bytes(Data)
        case end
        /// The deadline came first. The link is as it was.
        case silence
    }

    /// A cancelled read loses nothing.
    func read(upTo limit: Int = chunkSize, until deadline: ContinuousClock.Instant?) async throws -> Input {
        try await reading.enter()
        defer { reading.leave() }
        var bytes = Data()
        let step: WireStep? = try await drive(until: deadline) { Self.gather(upTo: limit, from: $0.wire, into: &bytes) }
        switch step {
        case .moved: return .bytes(bytes)
        case .failed(let reason): throw end(with: error(for: TransferFailure(.connectionLost, reason)))
        case nil: return .silence
        default: return .end
        }
    }

    /// Returns once the kernel has all the bytes. A write that stops half-way ends the link.
    func write(_ data: Data, idleLimit: Duration?) async throws {
        try await writing.enter()
        defer { writing.leave() }
        try Task.checkCancellation()
        // TLS hands over 16 KiB at a time, and a trip through the network stack for each is slow.
        let gathering: OpenSocket? = data.count > 16 << 10 ? try withConnection { $0.socket } : nil
        gathering?.gathersWrites(true)
        defer { gathering?.gathersWrites(false) }
        var sent: Int = 0
        repeat {
            try await send(idleLimit: idleLimit) { connection in
                guard !connection.hasFinishedSending else { throw RequestError("writing has been finished already") }
                guard !data.isEmpty else { return .moved(0) }
                let step: WireStep = data.withUnsafeBytes {
                    connection.wire.send(UnsafeRawBufferPointer(rebasing: $0[sent...]))
                }
                if case .moved(let count) = step {
                    sent += count
                    connection.writtenCount &+= count
                }
                return step
            }
        } while sent < data.count
    }

    func finishWriting(idleLimit: Duration?) async throws {
        try await writing.enter()
        defer { writing.leave() }
        try await send(idleLimit: idleLimit) { connection in
            let step: WireStep = connection.hasFinishedSending ? .moved(0) : connection.wire.finishSending()
            if case .moved = step { connection.hasFinishedSending = true }
            return step
        }
    }

    /// Ends the link in order, and waits until the peer has what was written. It is silent about a peer that has gone.
    func close(idleLimit: Duration, with reason: any Error = RequestError("the connection has been closed")) async {
        try? await finishWriting(idleLimit: idleLimit)
        guard let socket = try? withConnection({ $0.socket }) else { return }
        end(with: reason)
        _ = socket.finishSending()
        var deadline: ContinuousClock.Instant = .now + idleLimit
        var least: Int = .max
        // The one byte is TCP's own end.
        while case let unsent = socket.unsentCount, unsent > 1, !socket.hasHungUp, .now < deadline {
            if unsent < least { deadline = .now + idleLimit }
            least = unsent
            socket.discardInput()
            guard (try? await Task.sleep(for: .milliseconds(5))) != nil else { return }
        }
    }

    /// Cuts the link, and returns the error that its calls now throw: this one, unless it had ended before.
    @discardableResult
    func end(with error: any Error) -> any Error {
        state.withLock { Self.end(&$0, with: error) }
    }

    var hasHungUp: Bool { (try? withConnection { $0.socket.hasHungUp }) ?? true }

    /// About how many bytes the peer has acknowledged.
    var deliveredCount: Int { (try? withConnection { $0.writtenCount &- $0.socket.unsentCount }) ?? 0 }

    /// Throws what has ended the link, if the policy has.
    func checkPolicy() throws {
        do { try withConnection { _ in } } catch { if error is Refusal { throw error } }
    }

    // MARK: Steps

    private func send(idleLimit: Duration?, _ attempt: (inout Connection) throws -> WireStep) async throws {
        while true {
            var unsent: Int?
            let step: WireStep?
            do {
                step = try await drive(until: idleLimit.map { .now + $0 }) { connection in
                    let step: WireStep = try attempt(&connection)
                    if case .blocked = step { unsent = unsent ?? connection.socket.unsentCount }
                    return step
                }
            } catch is CancellationError {
                end(with: RequestError("a write was cancelled half-way, which ended the connection"))
                throw CancellationError()
            }
            if case .failed(let reason) = step { throw error(for: TransferFailure(.connectionLost, reason)) }
            if step != nil { return }
            // The kernel asks for more only when a third of its buffer is free, which takes long on a slow path.
            guard try withConnection({ $0.socket.unsentCount }) < unsent ?? 0 else {
                throw end(
                    with: error(for: TransferFailure(.timedOut, "the peer took nothing within the idle time limit")))
            }
        }
    }

    /// Repeats a step while it is blocked. Nil at the deadline.
    private func drive(until deadline: ContinuousClock.Instant?, _ attempt: (inout Connection) throws -> WireStep)
        async throws -> WireStep?
    {
        while true {
            let (step, socket, steps): (WireStep, OpenSocket, Int) = try withConnection { connection in
                connection.steps &+= 1
                return (try attempt(&connection), connection.socket, connection.steps)
            }
            guard case .blocked(let need) = step else {
                // A peer that is never behind must not keep a thread of the pool for good.
                if steps.isMultiple(of: 256) { await Task.yield() }
                return step
            }
            if let deadline, deadline <= .now { return nil }
            try await socket.wait(for: need, until: deadline)
        }
    }

    private func withConnection<Result>(_ body: (inout Connection) throws -> Result) throws -> Result {
        try state.withLock { state in
            switch state {
            case .ended(let error):
                throw error
            case .open(var connection):
                if let objection = connection.gate?.objection() {
                    connection.socket.dropUnsentOnClose()
                    throw Self.end(&state, with: objection)
                }
                defer { state = .open(connection) }
                return try body(&connection)
            }
        }
    }

    private static func end(_ state: inout State, with error: any Error) -> any Error {
        switch state {
        case .ended(let first):
            return first
        case .open(let connection):
            connection.socket.interrupt()
            state = .ended(error)
            return error
        }
    }

    /// Before admission the failure stays as it is, for the dialler to explain.
    private func error(for failure: TransferFailure) -> any Error {
        (try? withConnection { $0.gate?.error(for: failure) }) ?? failure
    }

    /// Reads all that is there. An end or a failure after some bytes is met again by the next call.
    private static func gather(upTo limit: Int, from wire: any Wire, into bytes: inout Data) -> WireStep {
        guard let start = malloc(limit) else { return .failed("out of memory") }
        var count: Int = 0
        var step: WireStep
        repeat {
            step = wire.receive(into: UnsafeMutableRawBufferPointer(start: start + count, count: limit - count))
            guard case .moved(let more) = step else { break }
            count += more
        } while count < limit && wire is ClientSession
        if count > limit / 2 {
            bytes = Data(bytesNoCopy: start, count: count, deallocator: .free)
        } else {
            bytes = Data(bytes: start, count: count)
            free(start)
        }
        return count > 0 ? .moved(count) : step
    }
}
