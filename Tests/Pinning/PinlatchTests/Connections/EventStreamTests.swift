import Foundation
import Pinlatch
import PinlatchTesting
import Testing

@Suite struct EventStreamTests {
    let stage: Stage
    let quick = EventStreamOptions(retry: .zero, maximumReconnections: 2)

    init() throws { stage = try Stage() }

    private static func reply(_ text: String) -> TestResponse {
        TestResponse(headers: ["Content-Type": "text/event-stream; charset=utf-8"], text: text)
    }

    @Test(arguments: [
        ("data: a\ndata:b\ndata\ndata:  c\n\n", [ServerSentEvent(data: "a\nb\n\n c")]),
        ("\u{FEFF}data: a\r\n\r\ndata: b\r\rdata: c\n\r", ["a", "b", "c"].map { ServerSentEvent(data: $0) }),
        (
            ": note\nevent: x\nid: 1\nother: y\ndata\n\ndata: é\n\n",
            [.init(type: "x", data: "", id: "1"), .init(data: "é", id: "1")]
        ),
        ("event: x\n\nid: 1\n\nid: a\0\ndata: a\n\nid\ndata: b\n\n", [.init(data: "a", id: "1"), .init(data: "b")]),
        ("\n\u{FEFF}data: a\n\nData: b\n\ndata : c\n\ndata: unfinished\n", []),
    ])
    func theFormatReadsTheSameHoweverItIsCut(text: String, expected: [ServerSentEvent]) throws {
        let bytes = Data(text.utf8)
        for size in [1, 2, 3, bytes.count] {
            var (parser, events) = (EventStreamParser(limit: 100), [ServerSentEvent]())
            for start in stride(from: 0, to: bytes.count, by: size) {
                parser.add(bytes.dropFirst(start).prefix(size))
                while let event = try parser.next() { events.append(event) }
            }
            #expect(events == expected)
        }
    }

    @Test func eventsThatWereHeldFromARefusedPeerAreDropped() async throws {
        let gate = try ReplyGate()
        let server = try stage.server { _ in
            Self.reply("data: a\n\ndata: b\n\n" + String(repeating: "\n", count: 1000)).held(by: gate, afterBytes: 400)
        }
        let client = try stage.client(.pinning(stage.pin))
        var events = try client.events(server.url(host: api), options: quick).makeAsyncIterator()
        #expect(try await events.next()?.data == "a")
        try client.replacePolicy(.pinning(.stranger()))
        // These turns of the engine's thread come after its review of the transfers.
        for _ in 0..<20 {
            await withTaskExecutorPreference(client.taskExecutor) { try? await Task.sleep(for: .milliseconds(10)) }
        }
        try await expectRefusal(.pinMismatch) { try await events.next() }
    }

    @Test func anIDThatNoHeaderCanHoldIsTheServersFault() async throws {
        let server = try stage.server { _ in Self.reply("id: a\u{1}\ndata: a\n\n") }
        var events = try stage.client().events(server.url(host: api), options: quick).makeAsyncIterator()
        #expect(try await events.next()?.data == "a")
        try await expectFailure(.badResponse) { try await events.next() }
    }

    @Test(arguments: [
        ("1500", 1500), ("1.5", nil), ("-1", nil), ("", nil), (String(repeating: "9", count: 40), 86_400_000),
    ])
    func retryTakesOnlyDigits(text: String, milliseconds: Int?) throws {
        var parser = EventStreamParser(limit: 100)
        parser.add(Data("retry: \(text)\n".utf8))
        #expect(try parser.next() == nil && parser.retry == milliseconds.map { .milliseconds($0) })
    }

    @Test func itConnectsAgainWithTheLastWholeEventsID() async throws {
        let server = try stage.server { request in
            switch request.header("Last-Event-ID") {
            case nil: Self.reply("retry: 1\nid: 1\ndata: a\n\nid: 9\ndata: cut")
            case "1":
                .raw(
                    Data(
                        "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nContent-Length: 99\r\n\r\nid: 2\ndata: b\n\n"
                            .utf8))
            default: TestResponse(status: 204)
            }
        }
        let events = try stage.client().events(server.url(host: api), options: .init(retry: .seconds(3600)))
        #expect(try await events.reduce(into: []) { $0.append($1.data) } == ["a", "b"])
        #expect(server.requests.map { $0.header("Last-Event-ID") } == [nil, "1", "2"])
        #expect(server.requests.first?.header("Accept") == "text/event-stream")
    }

    @Test func aPostGoesOnceUnlessAsked() async throws {
        let server = try stage.server {
            $0.header("Last-Event-ID") == nil ? Self.reply("id: 1\ndata: a\n\n") : .init(status: 204)
        }
        var request = try PinnedRequest(server.url(host: api), method: .post, body: Data("q".utf8))
        let events = try stage.client().events(request, options: quick)
        #expect(try await events.reduce(0) { count, _ in count + 1 } == 1)
        await #expect(throws: RequestError.self) { for try await _ in events {} }
        #expect(server.requests.count == 1)
        request.isIdempotent = true
        for try await _ in try stage.client().events(request, options: quick) {}
        #expect(server.requests.map(\.text) == ["q", "q", "q"])
    }

    @Test func aRefusalIsNeverRetried() async throws {
        let server = try stage.server { _ in
            var reply = Self.reply("data: a\n\n")
            reply.closesConnection = true
            return reply
        }
        var events = try stage.client(.pinning(stage.pin)).events(server.url(host: api), options: quick)
            .makeAsyncIterator()
        #expect(try await events.next()?.data == "a")
        try server.replaceIdentity(stage.issuer.issue(for: api))
        try await expectRefusal(.pinMismatch) { try await events.next() }
        #expect(try await events.next() == nil && server.connectionCount == 2 && server.requests.count == 1)
    }

    @Test func aSilentStreamEndsWithItsVerdict() async throws {
        let gate = try ReplyGate()
        let server = try stage.server { _ in
            Self.reply("data: a\n\n" + String(repeating: "\n", count: 1000)).held(by: gate, afterBytes: 200)
        }
        var events = try stage.client().events(server.url(host: api), options: quick).makeAsyncIterator()
        #expect(try await events.next()?.data == "a")
        stage.advanceClock(by: 400 * 86_400)
        #expect(
            try await expectRefusal(.expired) { try await events.next() }.wasUnderWay && server.connectionCount == 1)
    }

    @Test func otherRepliesAndOversizeEventsAreErrors() async throws {
        let replies = [
            "/status": TestResponse(status: 503), "/type": .ok,
            "/line": Self.reply(":" + String(repeating: "x", count: 20)),
            "/event": Self.reply(String(repeating: "data: 123456\n", count: 4)),
        ]
        let (server, client) = (try stage.server { replies[$0.path] ?? .ok }, try stage.client())
        func read(_ path: String) async throws {
            for try await _ in try client.events(
                server.url(host: api, path: path), options: .init(maximumEventSize: 20))
            {}
        }
        #expect(await #expect(throws: UnexpectedResponse.self) { try await read("/status") }?.status == 503)
        #expect(await #expect(throws: UnexpectedResponse.self) { try await read("/type") }?.code == .mediaType)
        for path in ["/line", "/event"] { try await expectFailure(.bodyTooLarge) { try await read(path) } }
        #expect(server.requests.count == 4)
    }

    @Test func itGivesUpAfterSoManyFailures() async throws {
        let server = try stage.server { $0.header("Last-Event-ID") == nil ? Self.reply("id: 1\ndata: a\n\n") : .hangUp }
        try await expectFailure(.connectionLost) {
            for try await _ in try stage.client().events(server.url(host: api), options: quick) {
                server.closeConnections()
            }
        }
        #expect(server.requests.count == 3)
    }
}
