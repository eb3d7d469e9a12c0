import FoundationEssentials

extension TestResponse {
    /// A reply whose body is made as the client reads it, so it may have any size. See `TestServer.sentBodyByteCount`.
    ///
    /// The bytes are those of `generatedBytes(in:)`. Without a declared length, HTTP/1.1 sends them in chunks.
    public static func generated(
        byteCount: Int, declaresLength: Bool = true, status: Int = 200, headers: KeyValuePairs<String, String> = [:]
    ) -> Self {
        var response = Self(status: status, headers: headers)
        response.generatedCount = max(byteCount, 0)
        return declaresLength ? response : response.framed(by: .chunks)
    }

    /// A part of a generated body. Each byte is its offset modulo 251, so a lost or moved part shows.
    package static func generatedBytes(in range: Range<Int>) -> Data {
        let start: Int = (range.lowerBound % 251 + 251) % 251
        var bytes = Data(capacity: range.count)
        while bytes.count < range.count {
            bytes.append(contentsOf: pattern[start..<start + min(range.count - bytes.count, pattern.count - 251)])
        }
        return bytes
    }

    /// The same reply, with the end of its body marked in another way.
    public func framed(by framing: BodyFraming) -> Self {
        var response: Self = self
        response.framing = framing
        return response
    }

    /// The same reply, with its head and `afterBodyBytes` bytes of its body sent at once, and the rest held back until
    /// the gate opens or the client leaves.
    public func held(by gate: ReplyGate, afterBodyBytes: Int) -> Self {
        var response: Self = self
        response.hold = (gate, max(afterBodyBytes, 0), true)
        return response
    }

    var bodyCount: Int { generatedCount ?? body.count }

    /// Hands over the body in parts that one write can take, and stops when `send` returns false.
    func sendBody(_ range: Range<Int>, through send: (Data) -> Bool) -> Bool {
        stride(from: range.lowerBound, to: range.upperBound, by: 64 << 10).allSatisfy { start in
            let count: Int = min(64 << 10, range.upperBound - start)
            return send(
                generatedCount == nil
                    ? body.dropFirst(start).prefix(count) : Self.generatedBytes(in: start..<start + count))
        }
    }

    private static let pattern: [UInt8] = (0..<251 * 264).map { UInt8($0 % 251) }
}

/// How a reply marks the end of its body. HTTP/2 has its own mark, so there the choice is only whether to add a length.
public struct BodyFraming: Hashable, Sendable {
    private let name: String

    /// `Content-Length`.
    public static let length: Self = .init(name: "length")
    /// `Transfer-Encoding: chunked`.
    public static let chunks: Self = .init(name: "chunks")
    /// The end of the connection.
    public static let close: Self = .init(name: "close")
}
