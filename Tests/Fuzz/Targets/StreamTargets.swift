import Foundation
import Pinlatch

extension FuzzTarget {
    static let webSocket: FuzzTarget = .init(name: "websocket", length: 600, seeds: frames) { input in
        func read(by size: Int) -> (events: [WebSocketReader.Event], violation: WebSocketReader.Violation?) {
            var reader = WebSocketReader(messageLimit: 300)
            var events: [WebSocketReader.Event] = []
            for piece in input.pieces(of: size) {
                reader.add(piece)
                do { while let event = try reader.next() { events.append(event) } } catch { return (events, error) }
            }
            return (events, nil)
        }
        let whole = read(by: .max)
        try require(whole == read(by: 1 + input.count % 7), "frames read the same however they are cut")
        for case .message(let message) in whole.events {
            var server = WebSocketReader(messageLimit: 300, expectsMasks: true)
            for frame in WebSocketFrame.frames(of: message, size: 50) { server.add(frame.encoded(masked: true)) }
            try require(server.next() == .message(message), "a message is within the limit, and reads as it is written")
        }
        return whole.violation == nil && !whole.events.isEmpty
    }

    static let events: FuzzTarget = .init(name: "events", length: 600, seeds: eventStreams) { input in
        func read(by size: Int) -> [ServerSentEvent?] {
            var parser = EventStreamParser(limit: 100)
            var events: [ServerSentEvent?] = []
            for piece in input.pieces(of: size) {
                parser.add(piece)
                do { while let event = try parser.next() { events.append(event) } } catch { return events + [nil] }
            }
            return events
        }
        let whole = read(by: .max)
        try require(whole == read(by: 1 + input.count % 7), "events read the same however they are cut")
        for case let event? in whole {
            try require(event.data.unicodeScalars.count <= 100, "an event is within the limit")
            try require(event.id?.utf8.contains { [0, 10, 13].contains($0) } != true, "an ID can't add a header")
        }
        return !whole.isEmpty && !whole.contains(nil)
    }

    private static func frames() -> [Data] {
        let text = WebSocketFrame.frames(of: .text("κόσμε"), size: 4).map { $0.encoded(masked: false) }
        let others: [WebSocketFrame] = [
            .init(.binary, Data(count: 200)), .init(.ping, Data([1])), .close(1001, reason: "a"),
        ]
        return [Data(text.joined())] + others.map { $0.encoded(masked: false) }
    }

    private static func eventStreams() -> [Data] {
        Seeds.texts("\u{FEFF}event: a\r\nid: 1\rretry: 20\n: note\ndata: b\ndata\n\n", "data: a\r\r")
    }
}

extension Data {
    fileprivate func pieces(of size: Int) -> [Data] {
        stride(from: 0, to: count, by: size).map { dropFirst($0).prefix(size) }
    }
}
