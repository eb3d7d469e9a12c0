import Foundation
import Pinlatch
import PinlatchSupport
import PinlatchTesting
import Testing

extension TestServer {
    func socketURL(host: String = api, path: String = "/") throws -> URL {
        try PinlatchTests.url("ws" + url(host: host, path: path).absoluteString.dropFirst(4))
    }
}

@Suite struct WebSocketTests {
    let stage: Stage

    init() throws { stage = try Stage() }

    private func open(
        options: WebSocketOptions = WebSocketOptions(), _ handler: @escaping @Sendable (TestWebSocket) throws -> Void
    ) async throws -> (WebSocket, TestServer) {
        let server = try stage.server { _ in .webSocket(handler) }
        return (try await stage.client().webSocket(server.socketURL(), options: options), server)
    }

    @Test func messagesOfEverySizeComeBack() async throws {
        let closure = Locked("")
        let (socket, server) = try await open(options: WebSocketOptions(fragmentSize: 70_000)) {
            try TestWebSocket.echo($0)
            let (code, reason) = try #require($0.clientClosure)
            closure.withLock { $0 = "\(code) \(reason)" }
        }
        let binary = [0, 1, 125, 126, 65_535, 65_536, 1_000_001].map { TestResponse.generatedBytes(in: 0..<$0) }
        for message in binary.map(WebSocketMessage.binary) + [.text(""), .text("\u{FEFF}κόσμε\0 😀")] {
            try await socket.send(message)
            #expect(try await socket.receive() == message)
        }
        try await socket.ping()
        try await socket.close(code: 4001, reason: "done")
        #expect(try await socket.receive() == nil && socket.closure?.code == 4001)
        try await server.waitUntilIdle()
        #expect(closure.current == "4001 done" && socket.response.tls?.version == .tls13)
        await #expect(throws: (any Error).self) { try await socket.send("late") }
    }

    @Test func aCancelledTaskStillSendsItsClose() async throws {
        let code = Awaited<String?>(nil)
        let (socket, server) = try await open {
            try TestWebSocket.echo($0)
            let closure = $0.clientClosure
            code.update { $0 = closure.map { "\($0.0)" } ?? "none" }
        }
        try await Task {
            withUnsafeCurrentTask { $0?.cancel() }
            try await socket.close(code: 4001)
        }.value
        await code.wait(timeLimit: .seconds(60)) { $0 != nil }
        #expect(code.current == "4001")
        withExtendedLifetime(server) {}
    }

    @Test func theUpgradeCarriesHeadersCookiesAndTheToken() async throws {
        let server = try stage.server {
            $0.path == "/login" ? TestResponse(headers: ["Set-Cookie": "id=7; Secure"]) : .webSocket(subprotocol: "b")
        }
        let token = try BearerTokenMiddleware(origin: server.url(host: api), token: "s3cret")
        let client = try stage.client { ($0.keepsCookies, $0.middleware) = (true, [token]) }
        _ = try await client.get(server.url(host: api, path: "/login"))
        let request = try PinnedRequest(server.socketURL(path: "/chat?room=1"), headers: ["Origin": "https://app"])
        #expect(try await client.webSocket(request, options: .init(subprotocols: ["a", "b"])).subprotocol == "b")
        let sent = try #require(server.requests.last)
        #expect(sent.target == "/chat?room=1" && sent.header("Host") == "\(api):\(server.port)")
        #expect(
            ["Authorization", "Cookie", "Origin", "Sec-WebSocket-Protocol"].map(sent.header)
                == ["Bearer s3cret", "id=7", "https://app", "a, b"])
        _ = try await client.webSocket(server.socketURL(host: other), options: .init(subprotocols: ["b"]))
        #expect(server.requests.last?.header("Authorization") == nil && server.requests.last?.header("Cookie") == nil)
    }

    @Test func textCannotAddAHeader() async throws {
        let (server, client) = (try stage.server { _ in .webSocket() }, try stage.client())
        for headers: HeaderFields in [["A": "b\r\nC: d"], ["Host": other], ["Sec-WebSocket-Extensions": "x"]] {
            await #expect(throws: RequestError.self) {
                try await client.webSocket(PinnedRequest(server.socketURL(), headers: headers))
            }
        }
        await #expect(throws: RequestError.self) {
            try await client.webSocket(server.socketURL(), options: .init(subprotocols: ["a\r\nB: c"]))
        }
        #expect(server.connectionCount == 0)
    }

    @Test func roguesAndCleartextGetNothing() async throws {
        let rogue = try stage.server(stage.issuer.issue(for: api)) { _ in .webSocket() }
        let plain = try TestServer(identity: nil) { _ in .webSocket() }
        let client = try stage.client(.pinning(stage.pin))
        try await expectRefusal(.pinMismatch) { try await client.webSocket(rogue.socketURL()) }
        try await expectRefusal(.cleartext) { try await client.webSocket(plain.socketURL()) }
        try await rogue.waitUntilIdle()
        #expect(rogue.receivedByteCount == 0 && plain.connectionCount == 0)

        try client.replacePolicy(.excepting(DomainException(allowsInsecureHTTPLoads: true)))
        let socket = try await client.webSocket(plain.socketURL())
        try await socket.send("a")
        #expect(try await socket.receive() == .text("a"))
        try client.replacePolicy(TransportPolicy())
        try await expectRefusal(.cleartext) { try await socket.send("b") }
        try await expectRefusal(.cleartext) { try await socket.receive() }
    }

    @Test(arguments: [200, 302, 401])
    func aRefusedUpgradeGivesItsStatusAndHeaders(status: Int) async throws {
        let server = try stage.server { _ in TestResponse(status: status, headers: ["Location": "/login"]) }
        let error = try await #require(throws: UnexpectedResponse.self) {
            try await stage.client().webSocket(server.socketURL())
        }
        #expect(error.status == status && error.headers["location"] == "/login" && server.requests.count == 1)
    }

    @Test(arguments: [
        ("Sec-WebSocket-Accept", "key"), ("Sec-WebSocket-Extensions", "extension"),
        ("Sec-WebSocket-Protocol", "subprotocol"), ("Upgrade", "not to WebSocket"),
    ])
    func aWrongAnswerFailsTheUpgrade(name: String, cause: String) async throws {
        let server = try stage.server { _ in
            var response = TestResponse.webSocket()
            response.headers.append((name, "x"))
            return response
        }
        let error = try await expectFailure(.badResponse) { try await stage.client().webSocket(server.socketURL()) }
        #expect(error.reason.contains(cause))
    }

    @Test(
        arguments: [
            ([0xC1, 0], 1002), ([0x83, 0], 1002), ([0x81, 0x80, 0, 0, 0, 0], 1002), ([0x09, 0], 1002),
            ([0x80, 0], 1002),
            ([0x89, 126, 0, 126], 1002), ([0x01, 0, 0x81, 0], 1002), ([0x88, 1, 3], 1002), ([0x88, 2, 3, 0xED], 1002),
            ([0x81, 2, 0xC0, 0xAF], 1007), ([0x88, 3, 3, 0xE8, 0xFF], 1007),
            ([0x82, 127, 0, 0, 0, 0, 1, 0, 0, 1], 1009),
            ([0x02, 1, 7, 0x80, 127, 0, 0, 0, 0, 1, 0, 0, 0], 1009),
            ([0x82, 127, 255, 255, 255, 255, 255, 255, 255, 255], 1009),
        ] as [([UInt8], Int)])
    func aBrokenFrameClosesWithItsCode(bytes: [UInt8], code: Int) async throws {
        let told = Locked<Int?>(nil)
        let (socket, server) = try await open { peer in
            try peer.stream.write(Data([0x81, 1, 0x61] + bytes))
            _ = try? peer.receive()
            told.withLock { $0 = peer.clientClosure?.code.rawValue }
        }
        #expect(try await socket.receive() == .text("a"))
        try await expectFailure(code == 1009 ? .bodyTooLarge : .badResponse) { try await socket.receive() }
        try await server.waitUntilIdle()
        #expect(told.current == code)
    }

    @Test func framesReadTheSameHoweverTheyAreCut() throws {
        let frames =
            Array(WebSocketFrame.frames(of: .text("κόσμε"), size: 3)).flatMap {
                [$0, WebSocketFrame(.ping, Data([1]))]
            }
            + [.close(.goingAway, reason: "bye")]
        for masked in [false, true] {
            var (reader, events) = (WebSocketReader(messageLimit: 11, expectsMasks: masked), [WebSocketReader.Event]())
            for byte in frames.flatMap({ $0.encoded(masked: masked) }) {
                reader.add(Data([byte]))
                while let event = try reader.next() { events.append(event) }
            }
            let ping = WebSocketReader.Event.ping(Data([1]))
            #expect(events == [ping, ping, ping, .message(.text("κόσμε")), ping, .close(.goingAway, reason: "bye")])
        }
        #expect(try WebSocketFrame.acceptance(ofKey: "dGhlIHNhbXBsZSBub25jZQ==") == "s3pPLMBiTxaQ9kYGzzhZRbK+xOo=")
    }

    @Test func howTheServerEndsIsTold() async throws {
        let (orderly, first) = try await open { try $0.send("a") }
        #expect(
            try await orderly.reduce(into: []) { $0.append($1) } == [.text("a")] && orderly.closure?.code == .normal)

        let (angry, server) = try await open { try $0.close(code: .policyViolation, reason: "no") }
        await #expect(throws: WebSocketClosure(code: .policyViolation, serverReason: "no")) {
            try await angry.receive()
        }
        try await server.waitUntilIdle()

        let (cut, last) = try await open { $0.stream.finishWriting() }
        try await expectFailure(.connectionLost) { try await cut.receive() }
        withExtendedLifetime((first, last)) {}
    }

    @Test func pingsAreAnsweredWhileTheAppIsNotReading() async throws {
        let answer = Locked<Data?>(nil)
        let (socket, server) = try await open { peer in
            try peer.ping(Data([7]))
            answer.withLock { [bytes = peer.stream.read()] in $0 = bytes }
            peer.stream.cut()
        }
        try await server.waitUntilIdle()
        #expect(answer.current?.prefix(2) == Data([0x8A, 0x81]))
        withExtendedLifetime(socket) {}
    }

    @Test func keepAliveFindsASilentServerAndSparesALiveOne() async throws {
        let (silent, deaf) = try await open(options: .init(keepAlive: .milliseconds(50))) {
            while $0.stream.read() != nil {}
        }
        try await expectFailure(.timedOut) { try await silent.receive() }
        try await deaf.waitUntilIdle()

        let (live, server) = try await open(options: .init(keepAlive: .seconds(1)), TestWebSocket.echo)
        try await server.waitForReceivedBytes(server.receivedByteCount + 3 * 6)
        try await live.send("a")
        #expect(try await live.receive() == .text("a"))
    }

    @Test func aSlowReaderHoldsTheServerBack() async throws {
        let sent = Locked(0)
        let (socket, server) = try await open { peer in
            for _ in 1...1000 {
                try peer.send(.binary(Data(count: 100_000)))
                sent.withLock { $0 += 1 }
            }
        }
        try await Task.sleep(for: .milliseconds(500))
        #expect(sent.current < 200)
        #expect(try await socket.reduce(0) { count, _ in count + 1 } == 1000)
        withExtendedLifetime(server) {}
    }

    @Test func closingWithAFullInboxLeavesNoHoleInWhatIsRead() async throws {
        let (socket, server) = try await open { peer in
            for number in 0..<100 {
                if number == 26 { _ = try peer.receive() }
                try peer.send(.binary(Data(repeating: UInt8(number), count: 10_000)))
            }
            _ = try peer.receive()
        }
        // The answer lies behind as many messages as the inbox takes.
        try await socket.ping()
        try await socket.send("more")
        var read: [WebSocketMessage] = []
        let closing = Task { try await socket.close() }
        while let message = try await socket.receive() {
            read.append(message)
            try await Task.sleep(for: .milliseconds(2))
        }
        try await closing.value
        #expect(read.count >= 26 && read == read.indices.map { .binary(Data(repeating: UInt8($0), count: 10_000)) })
        withExtendedLifetime(server) {}
    }

    @Test func keepAliveSparesAServerThatIsStillTakingALargeMessage() async throws {
        let (socket, server) = try await open(options: .init(keepAlive: .seconds(3))) { peer in
            let end = Date() + 7
            while Date() < end, peer.stream.read() != nil { usleep(10_000) }
            try peer.send("done")
            while peer.stream.read() != nil {}
        }
        let sending = Task { try await socket.send(.binary(Data(count: 32 << 20))) }
        defer { sending.cancel() }
        #expect(try await socket.receive() == .text("done"))
        withExtendedLifetime(server) {}
    }

    @Test func aNewPolicyEndsAnIdleSocketOnlyIfItFails() async throws {
        let (server, client) = (try stage.server { _ in .webSocket() }, try stage.client())
        let socket = try await client.webSocket(server.socketURL())
        try client.replacePolicy(.pinning(stage.pin))
        try await socket.ping()
        try client.replacePolicy(.pinning(.stranger()))
        try await server.waitUntilIdle()
        try await expectRefusal(.pinMismatch) { try await socket.receive() }
        try await expectRefusal(.pinMismatch) { try await socket.send("s3cret") }
        #expect(server.connectionCount == 1)
    }
}
