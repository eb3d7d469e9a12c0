import FoundationEssentials
import PinlatchOpenSSL
import PinlatchSupport

/// One frame to be sent (RFC 6455 §5.2).
package struct WebSocketFrame: Sendable {
    package enum Opcode: UInt8, Sendable {
        case continuation = 0
        case text = 1
        case binary = 2
        case close = 8
        case ping = 9
        case pong = 10

        var isControl: Bool { rawValue >= 8 }
    }

    /// RFC 6455 §5.5.
    package static let controlLimit: Int = 125

    package let opcode: Opcode
    private let payload: Data
    private let isFinal: Bool

    package init(_ opcode: Opcode, _ payload: Data = Data(), isFinal: Bool = true) {
        self.opcode = opcode
        self.payload = payload
        self.isFinal = isFinal
    }

    package static func close(_ code: WebSocketCloseCode, reason: String = "") -> Self {
        Self(
            .close,
            code == .unstated ? Data() : Data(bigEndian: UInt64(clamping: code.rawValue), width: 2) + reason.utf8)
    }

    /// The frames of a message, none with more than `size` bytes of it.
    package static func frames(of message: WebSocketMessage, size: Int) -> some Sequence<Self> {
        let (opcode, bytes): (Opcode, Data) =
            switch message {
            case .text(let text): (.text, Data(text.utf8))
            case .binary(let data): (.binary, data)
            }
        return stride(from: 0, to: max(bytes.count, 1), by: size).lazy.map { start in
            let rest: Data = bytes.dropFirst(start)
            return Self(start == 0 ? opcode : .continuation, rest.prefix(size), isFinal: rest.count <= size)
        }
    }

    /// A client masks each frame, with a key that can't be foreseen (RFC 6455 §5.3). A server masks none.
    package func encoded(masked: Bool) -> Data {
        let width: Int = payload.count < 126 ? 0 : payload.count < 1 << 16 ? 2 : 8
        let size = UInt8(width == 0 ? payload.count : width == 2 ? 126 : 127)
        let key: [UInt8] = masked ? withUnsafeBytes(of: UInt32.random(in: .min ... .max), Array.init) : []
        var frame = Data([opcode.rawValue | (isFinal ? 0x80 : 0), size | (masked ? 0x80 : 0)])
        frame += Data(bigEndian: UInt64(payload.count), width: width) + key
        frame += payload
        frame.mask(last: payload.count, with: key)
        return frame
    }

    /// What a server answers to a client's key, to show that it speaks WebSocket (RFC 6455 §4.2.2).
    package static func acceptance(ofKey key: String) throws(OpenSSLError) -> String {
        try Data((key + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11").utf8).sha1().base64EncodedString()
    }
}

extension Data {
    /// Masking twice undoes it. An empty key does nothing.
    mutating func mask(last count: Int, with key: [UInt8]) {
        guard !key.isEmpty else { return }
        let word: UInt64 = (key + key).withUnsafeBytes { $0.loadUnaligned(as: UInt64.self) }
        withUnsafeMutableBytes { bytes in
            let start: Int = bytes.count - count
            let tail: Int = bytes.count - count % 8
            for offset in stride(from: start, to: tail, by: 8) {
                let plain: UInt64 = bytes.loadUnaligned(fromByteOffset: offset, as: UInt64.self)
                bytes.storeBytes(of: plain ^ word, toByteOffset: offset, as: UInt64.self)
            }
            for offset in tail..<bytes.count { bytes[offset] ^= key[(offset - start) % 4] }
        }
    }
}
