import FoundationEssentials
import PinlatchSupport

/// One event of a `text/event-stream`.
public struct ServerSentEvent: Hashable, Sendable {
    /// The event's name. It is `message` if the server gave none.
    public let type: String
    /// Its lines of data, joined by line feeds.
    public let data: String
    /// The last ID that the server has given, in this event or an earlier one.
    public let id: String?

    /// An event, as a test may make one up.
    public init(type: String = "message", data: String, id: String? = nil) {
        self.type = type
        self.data = data
        self.id = id
    }
}

/// Turns one response's bytes into events, as the HTML standard's "Interpreting an event stream" says. It does no I/O.
package struct EventStreamParser {
    /// A line or an event passes the limit.
    package struct Overflow: Error {}

    /// As of the last event that was whole.
    package private(set) var lastID: String?
    package private(set) var retry: Duration?

    private let limit: Int
    private var unread: Data = .init()
    private var line: Data = .init()
    private var isFirstLine: Bool = true
    private var followsCarriageReturn: Bool = false
    private var id: String?
    private var type: String = ""
    private var data: Data = .init()

    /// `limit` bounds a line, and an event's data.
    package init(limit: Int, lastID: String? = nil) {
        self.limit = limit
        self.lastID = lastID
        id = lastID
    }

    /// Call it once `next` has given nil.
    package mutating func add(_ bytes: Data) { unread = bytes }

    /// Nil until more bytes are added.
    package mutating func next() throws(Overflow) -> ServerSentEvent? {
        while !unread.isEmpty {
            if followsCarriageReturn, unread.first == 0x0A { unread = unread.dropFirst() }
            let part: Data = unread.prefix { $0 != 0x0A && $0 != 0x0D }
            guard part.count <= limit - line.count else { throw Overflow() }
            line += part
            let ending: UInt8? = unread.dropFirst(part.count).first
            unread = unread.dropFirst(part.count + 1)
            followsCarriageReturn = ending == 0x0D
            if ending != nil, let event = try endLine() { return event }
        }
        return nil
    }

    private mutating func endLine() throws(Overflow) -> ServerSentEvent? {
        let text: Data = isFirstLine && line.starts(with: [0xEF, 0xBB, 0xBF]) ? line.dropFirst(3) : line
        line = Data()
        isFirstLine = false
        guard !text.isEmpty else { return dispatch() }
        let name: Data = text.prefix { $0 != UInt8(ascii: ":") }
        let rest: Data = text.dropFirst(name.count + 1)
        let value: Data = rest.first == 0x20 ? rest.dropFirst() : rest
        switch String(decoding: name, as: UTF8.self) {
        case "data":
            guard value.count <= limit - data.count else { throw Overflow() }
            data += value + [0x0A]
        case "event":
            type = String(decoding: value, as: UTF8.self)
        case "id" where !value.contains(0):
            id = value.isEmpty ? nil : String(decoding: value, as: UTF8.self)
        case "retry" where !value.isEmpty && value.allSatisfy { (0x30...0x39).contains($0) }:
            retry = .milliseconds(min(Int(String(decoding: value, as: UTF8.self)) ?? .max, 86_400_000))
        default:
            break
        }
        return nil
    }

    private mutating func dispatch() -> ServerSentEvent? {
        lastID = id
        defer {
            data = Data()
            type = ""
        }
        guard !data.isEmpty else { return nil }
        return ServerSentEvent(
            type: type.isEmpty ? "message" : type, data: String(decoding: data.dropLast(), as: UTF8.self), id: id)
    }
}
