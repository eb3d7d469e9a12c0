import FoundationEssentials
import PinlatchSupport

/// Turns a peer's bytes into messages and control frames (RFC 6455 §5). It does no I/O.
package struct WebSocketReader: Sendable {
    package enum Event: Equatable, Sendable {
        case message(WebSocketMessage)
        case ping(Data)
        case pong(Data)
        case close(WebSocketCloseCode, reason: String)
    }

    /// The peer broke the protocol or a limit. Nothing more can be read.
    package struct Violation: Error, Equatable {
        /// What to tell the peer.
        package let code: WebSocketCloseCode
        package let reason: String

        fileprivate init(_ reason: String, code: WebSocketCloseCode = .protocolError) {
            self.code = code
            self.reason = reason
        }
    }

    private struct Frame {
        let opcode: WebSocketFrame.Opcode
        let isFinal: Bool
        let length: Int
        let key: [UInt8]
        var missing: Int
    }

    private let messageLimit: Int
    private let expectsMasks: Bool
    private var unread: Data = .init()
    /// The frame whose payload is coming.
    private var frame: Frame?
    /// The kind of the message that is coming.
    private var messageKind: WebSocketFrame.Opcode?
    private var message: Data = .init()
    private var control: Data = .init()

    /// Only a server `expectsMasks`.
    package init(messageLimit: Int, expectsMasks: Bool = false) {
        self.messageLimit = messageLimit
        self.expectsMasks = expectsMasks
    }

    package mutating func add(_ bytes: Data) { unread = unread.isEmpty ? bytes : Data(unread) + bytes }

    /// Nil until more bytes are added.
    package mutating func next() throws(Violation) -> Event? {
        // A slice would keep all that was read alive.
        defer { if unread.isEmpty { unread = Data() } }
        while true {
            if frame == nil { frame = try readHeader() }
            guard var current = frame.take() else { return nil }
            let part: Data = unread.prefix(current.missing)
            unread = unread.dropFirst(part.count)
            current.missing -= part.count
            if current.opcode.isControl { control += part } else { message += part }
            guard current.missing == 0 else {
                frame = current
                return nil
            }
            if let event = try current.opcode.isControl ? endControl(current) : endData(current) { return event }
        }
    }

    private mutating func readHeader() throws(Violation) -> Frame? {
        let bytes = [UInt8](unread.prefix(14))
        guard bytes.count >= 2 else { return nil }
        guard bytes[0] & 0x70 == 0 else { throw Violation("a frame has a reserved bit set, with no extension agreed") }
        guard let opcode = WebSocketFrame.Opcode(rawValue: bytes[0] & 0x0F) else {
            throw Violation("a frame has the unknown opcode \(bytes[0] & 0x0F)")
        }
        guard (bytes[1] >= 0x80) == expectsMasks else {
            throw Violation("a client masks each frame, and a server none")
        }
        let size: UInt8 = bytes[1] & 0x7F
        let keyStart: Int = size < 126 ? 2 : size == 126 ? 4 : 10
        let end: Int = keyStart + (expectsMasks ? 4 : 0)
        guard bytes.count >= end else { return nil }
        let length: UInt64 = size < 126 ? UInt64(size) : bytes[2..<keyStart].reduce(0) { $0 << 8 | UInt64($1) }
        let isFinal: Bool = bytes[0] >= 0x80
        try admit(opcode, length: length, isFinal: isFinal)
        unread = unread.dropFirst(end)
        return Frame(
            opcode: opcode, isFinal: isFinal, length: Int(length), key: Array(bytes[keyStart..<end]),
            missing: Int(length))
    }

    /// A frame is judged by its header, before any of its payload is held.
    private mutating func admit(_ opcode: WebSocketFrame.Opcode, length: UInt64, isFinal: Bool) throws(Violation) {
        if opcode.isControl {
            guard isFinal, length <= WebSocketFrame.controlLimit else {
                throw Violation("a control frame is fragmented, or longer than \(WebSocketFrame.controlLimit) bytes")
            }
            return
        }
        guard (opcode == .continuation) == (messageKind != nil) else {
            throw Violation(messageKind == nil ? "a fragment continues no message" : "a message starts inside another")
        }
        guard length <= messageLimit - message.count else {
            throw Violation("a message passes the limit of \(messageLimit.byteSize)", code: .messageTooBig)
        }
        messageKind = messageKind ?? opcode
    }

    private mutating func endData(_ frame: Frame) throws(Violation) -> Event? {
        message.mask(last: frame.length, with: frame.key)
        guard frame.isFinal else { return nil }
        defer { message = Data() }
        return .message(messageKind.take() == .text ? .text(try Self.text(message)) : .binary(message))
    }

    private mutating func endControl(_ frame: Frame) throws(Violation) -> Event {
        control.mask(last: frame.length, with: frame.key)
        defer { control = Data() }
        guard frame.opcode == .close else { return frame.opcode == .ping ? .ping(control) : .pong(control) }
        guard !control.isEmpty else { return .close(.unstated, reason: "") }
        let code = WebSocketCloseCode(rawValue: control.prefix(2).reduce(0) { $0 << 8 | Int($1) })
        guard code.mayBeSent else { throw Violation("a close frame has no valid code") }
        return .close(code, reason: try Self.text(control.dropFirst(2)))
    }

    private static func text(_ bytes: Data) throws(Violation) -> String {
        guard let text = bytes.withUnsafeBytes({ String(validating: $0.bindMemory(to: UInt8.self), as: UTF8.self) })
        else { throw Violation("a text is not UTF-8", code: .invalidPayload) }
        return text
    }
}
