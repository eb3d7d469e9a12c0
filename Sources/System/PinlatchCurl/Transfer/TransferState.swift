import FoundationEssentials
import PinlatchSupport

/// How far a request that failed had come. Whether it may be sent again follows from this alone.
package enum Delivery: Equatable, Sendable {
    /// No byte of it was written.
    case notSent
    /// The server has said that it did not act on it (RFC 9113 §8.7).
    case unprocessed(onNewConnection: Bool)
    /// It was written, and nothing came back. The server may have acted on it.
    case unanswered(onNewConnection: Bool)
    /// A reply had begun, or the server reset a stream that it had taken.
    case answered
}

/// The life of one transfer, which is one attempt on one connection. It does no I/O.
package struct TransferState {
    package struct Connection: Equatable {
        package let isNew: Bool
        package let isHTTP2: Bool

        package init(isNew: Bool, isHTTP2: Bool) {
            self.isNew = isNew
            self.isHTTP2 = isHTTP2
        }
    }

    package enum Phase: Equatable {
        case waiting
        case connecting
        case sent(Connection)
        case receiving(Connection)
        case ended
    }

    package private(set) var phase: Phase = .waiting

    package init() {}

    /// The connection that the request went out on.
    package var connection: Connection? {
        switch phase {
        case .sent(let connection), .receiving(let connection): connection
        case .waiting, .connecting, .ended: nil
        }
    }

    /// libcurl starts over by itself when a connection fails, though the server may have acted. It is never let.
    package var mayConnect: Bool { phase == .connecting }

    package mutating func start() {
        if phase == .waiting { phase = .connecting }
    }

    package mutating func send(on connection: Connection) {
        if phase == .connecting { phase = .sent(connection) }
    }

    package mutating func receive() {
        if case .sent(let connection) = phase { phase = .receiving(connection) }
    }

    package mutating func end() { phase = .ended }

    /// `isDisowned` says that the server named the stream as unprocessed, and `isReset` that it gave it up otherwise.
    package func delivery(isDisowned: Bool, isReset: Bool) -> Delivery {
        switch phase {
        case .waiting, .connecting: .notSent
        case .sent(let connection) where isDisowned: .unprocessed(onNewConnection: connection.isNew)
        case .sent(let connection) where !isReset: .unanswered(onNewConnection: connection.isNew)
        case .sent, .receiving, .ended: .answered
        }
    }
}

/// What libcurl's log says of an HTTP/2 stream. It has no other way to tell that a server did not process one.
///
/// A line that a later libcurl words otherwise is `nil`, and the request is then not sent twice.
package enum StreamNews: Equatable {
    case opened(id: Int)
    /// It is about the connection, and is logged for whichever of its transfers was reading.
    case goAway(lastID: Int)
    case refused
    case needsHTTP1

    package init?(_ line: UnsafeRawBufferPointer) {
        func number(after marker: StaticString) -> Int? {
            guard let found = marker.withUTF8Buffer({ line.range(ofMarker: $0) }) else { return nil }
            return Int(String(decoding: line[found.upperBound...].prefix { $0 >= 0x30 && $0 <= 0x39 }, as: UTF8.self))
        }
        func starts(_ text: StaticString) -> Bool { text.withUTF8Buffer { line.starts(with: $0) } }
        func has(_ text: StaticString) -> Bool { text.withUTF8Buffer { line.range(ofMarker: $0) != nil } }

        if starts("Using Stream ID: "), let id = number(after: "ID: ") {
            self = .opened(id: id)
        } else if starts("[HTTP/2] ["), has("] OPENED stream"), let id = number(after: "] [") {
            self = .opened(id: id)
        } else if starts("received GOAWAY") || starts("recveived GOAWAY"), let id = number(after: "last_stream=") {
            self = .goAway(lastID: id)
        } else if starts("REFUSED_STREAM, retrying") || (starts("HTTP/2 stream ") && has(" refused by server")) {
            self = .refused
        } else if starts("Downgrades to HTTP/1.1") {
            self = .needsHTTP1
        } else {
            return nil
        }
    }
}
