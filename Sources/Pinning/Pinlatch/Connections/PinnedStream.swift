import FoundationEssentials
import PinlatchSupport

extension PinnedClient {
    /// Opens a TLS connection under the policy, for a protocol that isn't HTTP.
    ///
    /// - Parameters:
    ///   - host: The name or address that picks the rules and must be in the certificate.
    ///   - port: The server's port.
    ///   - alpn: The protocols to offer, the preferred one first.
    ///   - timeouts: In place of the client's. `connect` and `total` bound this call, and `idle` each write.
    ///   - startTLS: Exchanges the cleartext that comes before TLS. It must read all that the server has sent, and no
    ///     more. If the policy changes meanwhile, it runs again on a new connection.
    /// - Throws: What a request throws, or the error of `startTLS`.
    public func connect(
        host: String, port: Int, alpn: [String] = [], timeouts: TimeLimits? = nil,
        startTLS: (@Sendable (Preamble) async throws -> Void)? = nil
    ) async throws -> PinnedStream {
        let target = try StreamTarget(host: host, port: port, protocols: alpn)
        let limits: TimeLimits = try (timeouts ?? configuration.timeouts).checked()
        let dialler = Dialler(
            transport: transport, limits: limits, deadline: limits.total.map { .now + $0 }, protocols: alpn,
            preamble: startTLS)
        try await keeper.admitRequest(deadline: dialler.deadline)
        let opened: Dialler.Opened = try await dialler.open(target.origin.description)
        guard let tls = opened.tls else {
            throw NetworkError(.tls, host: target.origin.host, "the connection carries no verdict")
        }
        return PinnedStream(opened, tls: tls, idleLimit: limits.idle, of: self)
    }
}

/// A host, a port and protocols that a handshake can take.
struct StreamTarget {
    let origin: Origin

    init(host: String, port: Int, protocols: [String]) throws(RequestError) {
        guard (1...65_535).contains(port) else { throw RequestError("a port must be from 1 to 65535") }
        // RFC 7301 §3.1.
        guard protocols.count <= 32, protocols.allSatisfy({ (1...255).contains($0.utf8.count) }) else {
            throw RequestError("ALPN takes up to 32 names, each of 1 to 255 bytes")
        }
        do { origin = Origin(isSecure: true, host: try HostName(host), port: port) } catch {
            throw RequestError("the host can't be used: \(error)")
        }
    }
}

/// A two-way stream of bytes to a server that has passed the policy. As a sequence, it gives what `read` gives.
///
/// One task may read while another writes. It stays under the policy, and keeps its client alive for that: if a new
/// policy or the end of its verdict fails it, each call throws a `Refusal`. Dropping it cuts the connection.
public final class PinnedStream: AsyncSequence, Sendable {
    /// The version, the suite and the chain that passed when it was opened.
    public let tls: TLSDetails
    /// The protocol that the server chose of those offered by ALPN, if it chose one.
    public let negotiatedProtocol: String?

    private let link: Link
    private let idleLimit: Duration
    private let client: PinnedClient

    fileprivate init(_ opened: Dialler.Opened, tls: TLSDetails, idleLimit: Duration, of client: PinnedClient) {
        self.tls = tls
        negotiatedProtocol = opened.chosenProtocol
        link = opened.link
        self.idleLimit = idleLimit
        self.client = client
    }

    /// The next bytes, up to 64 KiB, or nil once the server has ended its side with `close_notify`.
    ///
    /// - Parameter timeLimit: How long to wait. After that, as after a cancellation, the stream can still be used.
    /// - Throws: `NetworkError` with the code `connectionLost` if the connection ends without `close_notify`, since
    ///   anyone on the path can cut it.
    public func read(timeLimit: Duration? = nil) async throws -> Data? {
        try Task.checkCancellation()
        switch try await link.read(until: timeLimit.map { .now + $0.heldToACentury }) {
        case .bytes(let bytes): return bytes
        case .end: return nil
        case .silence: throw NetworkError(.timedOut, host: tls.chain.host, "nothing came within the time limit")
        }
    }

    /// Sends all the bytes, waiting while the server is slow. Writes from several tasks don't mix. One that is cancelled
    /// or times out half-way ends the stream.
    public func write(_ data: Data) async throws { try await link.write(data, idleLimit: idleLimit) }

    /// Sends text as UTF-8. No line break is added.
    public func write(_ text: String) async throws { try await write(Data(text.utf8)) }

    /// Tells the server, with `close_notify`, that no more will be written. Reading goes on.
    public func finishWriting() async throws { try await link.finishWriting(idleLimit: idleLimit) }

    /// Finishes writing, waits until the server's machine has what was written, and closes the connection.
    public func close() async { await link.close(idleLimit: idleLimit) }

    /// Reads the stream's chunks.
    public struct AsyncIterator: AsyncIteratorProtocol {
        fileprivate let stream: PinnedStream

        /// The next chunk, which is never empty, or nil at the end.
        public func next() async throws -> Data? { try await stream.read() }
    }

    /// Starts reading.
    public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(stream: self) }
}
