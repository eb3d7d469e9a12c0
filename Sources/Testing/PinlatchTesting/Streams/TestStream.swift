import FoundationEssentials
import PinlatchSupport
import PinlatchTestOpenSSL

extension TestServer {
    /// Starts a TLS server for a protocol that isn't HTTP. Its `receivedByteCount` and `handshakes` are as for any other.
    ///
    /// - Parameters:
    ///   - identity: The key and chain to show.
    ///   - versions: The TLS versions to accept.
    ///   - alpn: The protocols that it speaks. A client that offers only others fails its handshake.
    ///   - clientCertificates: Whether to ask clients for a certificate.
    ///   - handler: Serves one connection, on a thread that may block. Returning ends it in order, and throwing cuts it.
    ///     The default sends back what it receives.
    ///   - preamble: Talks in cleartext before the handshake, as for STARTTLS.
    public static func stream(
        identity: TestIdentity, versions: ClosedRange<TLSProtocolVersion> = .tls12 ... .tls13, alpn: [String] = [],
        clientCertificates: ClientCertificateDemand = .none,
        handler: @escaping TestStream.Handler = TestStream.echo, preamble: TestStream.Handler? = nil
    ) throws(TestKitError) -> TestServer {
        try TestServer(identity: identity, versions: versions, alpn: alpn, clientCertificates: clientCertificates) {
            connection, state, context in
            ServerSession(connection: connection, state: state).converse(handler, after: preamble, context: context)
        }
    }
}

/// The server's end of one connection. Its calls block, and one thread may read while another writes.
public final class TestStream: Sendable {
    /// Serves one connection.
    public typealias Handler = @Sendable (TestStream) throws -> Void

    private let channel: any ByteChannel
    private let socket: StreamSocket
    private let observe: @Sendable (Data) -> Void
    private let unread: Locked<Data>

    init(
        _ channel: any ByteChannel, over socket: StreamSocket, unread: Data = Data(),
        observe: @escaping @Sendable (Data) -> Void = { _ in }
    ) {
        self.channel = channel
        self.socket = socket
        self.unread = Locked(unread)
        self.observe = observe
    }

    /// Sends back what it receives, until the client ends its side.
    @Sendable public static func echo(_ stream: TestStream) throws {
        while let bytes = stream.read() { try stream.write(bytes) }
    }

    /// The next bytes, or nil once the client has ended its side or gone.
    public func read() -> Data? {
        let held: Data = unread.withLock { unread in
            defer { unread = Data() }
            return unread
        }
        guard held.isEmpty else { return held }
        let bytes: Data? = channel.read()
        bytes.map(observe)
        return bytes
    }

    /// The next line without its LF or CR LF, or nil if the stream ends first.
    public func readLine() -> String? {
        var line = Data()
        while let bytes = read() {
            let part: Data = bytes.prefix { $0 != 0x0A }
            line += part
            guard part.count < bytes.count else { continue }
            unread.withLock { $0 = bytes.dropFirst(part.count + 1) }
            return String(decoding: line.last == 0x0D ? line.dropLast() : line, as: UTF8.self)
        }
        return nil
    }

    /// Sends bytes. It throws if the client has gone.
    public func write(_ data: Data) throws(TestKitError) {
        guard channel.write(data) else { throw TestKitError("the client has gone") }
    }

    /// Sends text as UTF-8.
    public func write(_ text: String) throws(TestKitError) { try write(Data(text.utf8)) }

    /// Ends the server's side in order. Reading goes on.
    public func finishWriting() { channel.finishWriting() }

    /// Ends the connection with no `close_notify`, as someone on the path could.
    public func cut() { socket.disconnect() }

    func serve(by handler: Handler) {
        do { try handler(self) } catch { cut() }
    }
}
