import FoundationEssentials
import PinlatchCurl
import PinlatchSupport

/// A response's body, in chunks of no fixed size. The server is held back while the reader is slow.
///
/// A body that is still coming can be read once, and dropping it ends the transfer. A cut body throws `NetworkError`
/// after the bytes that did come; it never just ends.
public struct ResponseBody: AsyncSequence, Sendable {
    fileprivate enum Source {
        case whole(Data)
        case coming(ResponseStream, host: HostName, isTaken: Locked<Bool>, HandlerQueue?)
        case made(start: @Sendable () -> () async throws -> Data?, isTaken: Locked<Bool>)
        case taken
        case ended
    }

    private let source: Source
    /// Hears of the end.
    private var meter: RequestMeter?

    /// A body that is all here. It can be read any number of times.
    public init(_ data: Data) {
        source = .whole(data)
    }

    /// A body that comes from a sequence, as a middleware's or a test's may. It can be read once, and throws what the
    /// sequence throws.
    public init<Chunks: AsyncSequence & Sendable>(_ chunks: Chunks) where Chunks.Element == Data {
        source = .made(
            start: {
                var iterator: Chunks.AsyncIterator = chunks.makeAsyncIterator()
                return { try await iterator.next() }
            }, isTaken: Locked(false))
    }

    init(_ body: TransferResult.Body, from host: HostName, handlers: HandlerQueue?) {
        switch body {
        case .whole(let data): source = .whole(data)
        case .coming(let stream): source = .coming(stream, host: host, isTaken: Locked(false), handlers)
        }
    }

    /// Reads the rest into memory. Past `limit` bytes it throws `NetworkError` with the code `bodyTooLarge`.
    public func collect(upTo limit: Int) async throws -> Data {
        var whole = Data()
        for try await chunk in self {
            guard whole.count + chunk.count <= limit else {
                let error = NetworkError(
                    .bodyTooLarge, host: host, "the response body passes the limit of \(limit.byteSize)")
                meter?.finish(error: error)
                cancel()
                throw error
            }
            if whole.isEmpty { whole = chunk } else { whole.append(chunk) }
        }
        return whole
    }

    /// Ends the transfer now, whoever still holds the body.
    public func cancel() {
        if case .coming(let stream, _, _, _) = source { stream.cancel() }
        meter?.finish(error: CancellationError())
    }

    mutating func report(to meter: RequestMeter) {
        if whole == nil { self.meter = meter } else { meter.finish(error: nil) }
    }

    /// The bytes, if they are all here.
    var whole: Data? {
        if case .whole(let data) = source { data } else { nil }
    }

    private var host: HostName? {
        if case .coming(_, let host, _, _) = source { host } else { nil }
    }

    /// Starts reading.
    public func makeAsyncIterator() -> AsyncIterator {
        switch source {
        case .coming(_, _, let isTaken, _), .made(_, let isTaken):
            isTaken.withLock { isTaken in
                defer { isTaken = true }
                return isTaken ? AsyncIterator(source: .taken) : AsyncIterator(source: source, meter: meter)
            }
        default: AsyncIterator(source: source)
        }
    }

    /// Reads a body's chunks.
    public struct AsyncIterator: AsyncIteratorProtocol {
        fileprivate var source: Source
        fileprivate var meter: RequestMeter?
        fileprivate var made: (() async throws -> Data?)?

        /// The next chunk, which is never empty, or nil at the end.
        public mutating func next() async throws -> Data? {
            do {
                let chunk: Data? = try await read()
                if chunk == nil { meter?.finish(error: nil) }
                return chunk
            } catch {
                meter?.finish(error: error)
                // The failure stays, so that asking again can't make a cut body look whole.
                if made != nil { made = { throw error } }
                throw error
            }
        }

        /// Whether the policy has ended the transfer, so that `next` will throw.
        var isWithdrawn: Bool { if case .coming(let stream, _, _, _) = source { stream.isWithdrawn } else { false } }

        private mutating func read() async throws -> Data? {
            let current: Source = source
            source = .ended
            switch current {
            case .whole(let data):
                return data.isEmpty ? nil : data
            case .coming(let stream, let host, _, let handlers):
                switch await stream.next() {
                case .success(let chunk):
                    if chunk != nil { source = current } else { await handlers?.drain() }
                    return chunk
                case .failure(let failure):
                    source = current
                    await handlers?.drain()
                    throw failure.error(for: host)
                }
            case .made(let start, _):
                source = current
                made = made ?? start()
                while let chunk = try await made?() {
                    if !chunk.isEmpty { return chunk }
                }
                source = .ended
                return nil
            case .taken:
                source = current
                throw RequestError("a streamed response body can be read only once")
            case .ended:
                return nil
            }
        }
    }
}
