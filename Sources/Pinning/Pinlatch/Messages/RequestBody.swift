import FoundationEssentials
import PinlatchCurl
import PinlatchSupport

/// What a request sends: bytes, a file or a stream.
public struct RequestBody: Sendable {
    private enum Content {
        case parts([UploadPart])
        case stream(length: Int64?, isUsed: Locked<Bool>, UploadProducer)
    }

    /// The `Content-Type` to send, unless the request has that header.
    public var contentType: String?
    private let content: Content

    private init(_ content: Content, contentType: String?) {
        self.content = content
        self.contentType = contentType
    }

    package init(parts: [UploadPart], contentType: String?) {
        self.init(.parts(parts), contentType: contentType)
    }

    /// Bytes in memory.
    public static func data(_ data: Data, contentType: String? = nil) -> RequestBody {
        RequestBody(parts: [.data(data)], contentType: contentType)
    }

    /// A regular file. It is opened each time the request is sent, and read as the server takes it.
    public static func file(_ url: URL, contentType: String? = nil) -> RequestBody {
        RequestBody(parts: [.file(url)], contentType: contentType)
    }

    /// The chunks of a sequence, asked for only after the server has passed the policy, and only as fast as it reads.
    ///
    /// It can be sent once, so it follows no 307 or 308 and is never retried. If the sequence throws, the request
    /// throws the same error, and the server sees an unfinished body.
    ///
    /// - Parameters:
    ///   - chunks: The bytes.
    ///   - length: Their exact number, if it is known. Any other number of bytes is an error.
    ///   - contentType: The media type.
    public static func stream<Chunks: AsyncSequence & Sendable>(
        _ chunks: Chunks, length: Int64? = nil, contentType: String? = nil
    ) -> RequestBody where Chunks.Element == Data {
        let isUsed = Locked<Bool>(false)
        let producer: UploadProducer = { channel in
            let wasUsed: Bool = isUsed.withLock { isUsed in
                defer { isUsed = true }
                return isUsed
            }
            if wasUsed { throw Self.spent }
            for try await chunk in chunks { try await channel.write(chunk) }
        }
        return RequestBody(.stream(length: length, isUsed: isUsed, producer), contentType: contentType)
    }

    /// Whether it can be sent more than once, as all but a stream can.
    public var isRepeatable: Bool {
        if case .parts = content { true } else { false }
    }

    /// The bytes, if they are all in memory.
    public var data: Data? {
        guard case .parts(let parts) = content else { return nil }
        var whole = Data()
        for part in parts {
            guard case .data(let data) = part else { return nil }
            whole = whole.isEmpty ? data : whole + data
        }
        return whole
    }

    /// Passes a repeatable body to `consume` in pieces, without sending it. This blocks while files are read.
    package func read(_ consume: (Data) throws -> Void) throws {
        do { try open().read(consume) } catch let failure as TransferFailure { throw RequestError(failure.detail) }
    }

    func open() throws(RequestError) -> UploadSource {
        switch content {
        case .parts(let parts):
            do { return try UploadSource(parts) } catch { throw RequestError(error.description) }
        case .stream(let length, let isUsed, let producer):
            guard !isUsed.current else { throw Self.spent }
            // libcurl reads nothing of a body that is said to be empty, so nothing would check the claim.
            guard length ?? 1 > 0 else {
                throw RequestError("a stream's length must be above zero; send no body instead")
            }
            return UploadSource(length: length, producer: producer)
        }
    }

    private static let spent: RequestError = .init(
        "a streamed body can be sent only once; make a new one, or send data or a file")
}

extension RequestBody {
    /// A value as `application/json`. Throws the encoder's error.
    public static func json(_ value: some Encodable, encoder: JSONEncoder = JSONEncoder()) throws -> RequestBody {
        .data(try encoder.encode(value), contentType: "application/json")
    }

    /// Names and values as `application/x-www-form-urlencoded`.
    public static func form(_ parameters: URLParameters) -> RequestBody {
        .data(Data(parameters.encoded.utf8), contentType: "application/x-www-form-urlencoded")
    }
}
