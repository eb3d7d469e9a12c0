import FoundationEssentials
import PinlatchSupport

/// An HTTP/2 frame (RFC 9113 §4.1).
struct Frame {
    enum Kind: UInt8 {
        case data, headers, priority, resetStream, settings, pushPromise, ping, goAway, windowUpdate, continuation
    }

    struct Flags: OptionSet {
        let rawValue: UInt8

        static let endsStream: Self = .init(rawValue: 1)
        static let acknowledges: Self = .init(rawValue: 1)
        static let endsHeaders: Self = .init(rawValue: 4)
        static let padded: Self = .init(rawValue: 8)
        static let hasPriority: Self = .init(rawValue: 0x20)
    }

    /// The size that every peer must take.
    static let payloadLimit: Int = 1 << 14

    /// Nil for a kind that is unknown, and to be ignored.
    let kind: Kind?
    var flags: Flags = []
    var stream: Int = 0
    var payload: Data = .init()

    var encoded: Data {
        Data(bigEndian: payload.count, width: 3) + [kind?.rawValue ?? .max, flags.rawValue] + Data(bigEndian: stream)
            + payload
    }

    /// The payload of DATA or HEADERS, less padding and priority.
    func content() throws(TestKitError) -> Data {
        let padding: Int = flags.contains(.padded) ? Int(payload.first ?? 0) : 0
        let lead: Int = (flags.contains(.padded) ? 1 : 0) + (kind == .headers && flags.contains(.hasPriority) ? 5 : 0)
        guard lead + padding <= payload.count else { throw TestKitError("a frame is shorter than its padding") }
        return payload.dropFirst(lead).dropLast(padding)
    }

    static func goAway(lastStream: Int, code: HTTP2ErrorCode, reason: String = "") -> Frame {
        Frame(kind: .goAway, payload: Data(bigEndian: lastStream) + Data(bigEndian: Int(code.rawValue)) + reason.utf8)
    }

    /// HEADERS and its CONTINUATIONs.
    static func headers(_ fields: [(name: String, value: String)], stream: Int, flags: Flags) -> [Frame] {
        let block: Data = headerBlock(fields)
        return stride(from: 0, to: block.count, by: payloadLimit).map { start in
            Frame(
                kind: start == 0 ? .headers : .continuation,
                flags: flags.intersection(start == 0 ? .endsStream : [])
                    .union(flags.intersection(start + payloadLimit >= block.count ? .endsHeaders : [])),
                stream: stream, payload: block.dropFirst(start).prefix(payloadLimit))
        }
    }

    /// Plain literals, which need no table (RFC 7541 §6.2.2).
    static func headerBlock(_ fields: [(name: String, value: String)]) -> Data {
        fields.reduce(into: Data()) { $0 += [0] + literal($1.name.lowercased()) + literal($1.value) }
    }

    private static func literal(_ text: String) -> Data {
        var bytes = Data([UInt8(min(text.utf8.count, 127))])
        var rest: Int = text.utf8.count - 127
        while rest >= 0 {
            bytes.append(UInt8(rest & 0x7F) | (rest > 0x7F ? 0x80 : 0))
            rest = rest > 0x7F ? rest >> 7 : -1
        }
        return bytes + text.utf8
    }
}

extension Data {
    init(bigEndian value: Int, width: Int = 4) {
        self.init((0..<width).reversed().map { UInt8(truncatingIfNeeded: value >> ($0 * 8)) })
    }

    /// A big-endian number of up to 31 bits. Frames reserve the bit above.
    func number(at offset: Int, width: Int = 4) -> Int {
        dropFirst(offset).prefix(width).reduce(0) { $0 << 8 | Int($1) } & 0x7FFF_FFFF
    }
}

/// Why an HTTP/2 stream or connection is ended (RFC 9113 §7).
public struct HTTP2ErrorCode: RawRepresentable, Hashable, Sendable {
    /// The code's number.
    public let rawValue: UInt32

    /// The code with this number.
    public init(rawValue: UInt32) {
        self.rawValue = rawValue
    }

    /// Nothing went wrong.
    public static let noError: Self = .init(rawValue: 0)
    /// The peer broke the protocol.
    public static let protocolError: Self = .init(rawValue: 1)
    /// The sender broke down.
    public static let internalError: Self = .init(rawValue: 2)
    /// The request was not processed, so it may be sent again.
    public static let refusedStream: Self = .init(rawValue: 7)
    /// The stream is no longer wanted.
    public static let cancel: Self = .init(rawValue: 8)
    /// The request must be made in HTTP/1.1.
    public static let http11Required: Self = .init(rawValue: 13)
}
