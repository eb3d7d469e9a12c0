import Foundation
import Pinlatch
import PinlatchSupport
import PinlatchTestOpenSSL
import PinlatchTestSupport
import PinlatchTesting
import Testing

/// What an app meets once it has run for days.
@Suite struct LongRunningTests {
    let stage: Stage
    let gate: ReplyGate

    init() throws {
        stage = try Stage()
        gate = try ReplyGate()
    }

    /// Holds `/hold` until the gate opens.
    func holdingServer(allowsHTTP2: Bool = true) throws -> TestServer {
        try TestServer(identity: stage.identity, allowsHTTP2: allowsHTTP2) { [gate] in
            $0.path == "/hold" ? .ok.held(by: gate) : $0.path == "/feed" ? .ok.held(by: gate, afterBodyBytes: 1) : .ok
        }
    }

    @Test func afterATimeOutWithNothingReceivedRequestsTakeANewConnection() async throws {
        let (server, client) = (try holdingServer(), try stage.client())
        let busy = Task { try await client.get(server.url(host: api, path: "/hold")) }
        try await server.waitForRequests(1)
        #expect(try await client.get(server.url(host: api)).timings.isNewConnection == false)
        var request = try PinnedRequest(server.url(host: api, path: "/hold"))
        request.timeouts = TimeLimits(idle: .milliseconds(200))
        try await expectFailure(.timedOut) { try await client.send(request) }
        #expect(try await client.get(server.url(host: api)).timings.isNewConnection == true)
        gate.open()
        #expect(try await busy.value.status == 200)
    }

    @Test(.enabled(if: Program.nginx.isUsable))
    func eachPostArrivesOnceThoughNginxEndsItsConnections() async throws {
        let app = try TestServer(identity: nil)
        let nginx = try await Nginx(
            identity: stage.identity,
            configuration: "keepalive_requests 100; location / { proxy_pass http://127.0.0.1:\(app.port); }")
        let client = try stage.client()
        try await withThrowingTaskGroup(of: Void.self) { group in
            for task in 0..<32 {
                group.addTask {
                    for number in 0..<30 {
                        _ = try await client.post(nginx.url(host: api, path: "/\(task)/\(number)"), body: Data([1]))
                    }
                }
            }
            try await group.waitForAll()
        }
        let seen = try await nginx.waitForRequests(960)
        #expect(app.requests.count == 960 && Set(seen.map(\.target)).count == 960)
        #expect(Set(seen.map(\.connection)).count >= 10 && seen.allSatisfy { $0.httpVersion == "HTTP/2.0" })
    }

    @Test(arguments: [RequestMethod.get, .post])
    func aServerThatRequiresHTTP1GetsIt(method: RequestMethod) async throws {
        let server = try TestServer(identity: stage.identity, allowsHTTP2: true) {
            $0.version == "HTTP/2" ? .interrupted(by: .resetStream(.http11Required)) : .ok
        }
        let client = try stage.client()
        for _ in 0..<2 {
            #expect(try await client.send(PinnedRequest(server.url(host: api), method: method)).httpVersion == "1.1")
        }
        #expect(server.requests.map(\.version) == ["HTTP/2", "HTTP/1.1", "HTTP/1.1"])
    }

    @Test func longPollsDoNotBlockTheirOrigin() async throws {
        let (server, client) = (try holdingServer(), try stage.client())
        let polls = (0..<100).map { _ in Task { try await client.get(server.url(host: api, path: "/hold")) } }
        try await server.waitForRequests(100)
        try await client.expectReaches(server)
        #expect(server.connectionCount == 2)
        gate.open()
        for poll in polls { #expect(try await poll.value.status == 200) }
    }

    @Test func openStreamsDoNotStarveADownload() async throws {
        let server = try holdingServer(allowsHTTP2: false)
        let client = try stage.client { $0.maximumConnectionsPerHost = 1 }
        let feed = try await client.stream(PinnedRequest(server.url(host: api, path: "/feed")))
        let folder = try ScratchFolder()
        try await client.download(server.url(host: api), to: folder.url.appending(path: "file"))
        #expect(
            try String(contentsOf: folder.url.appending(path: "file"), encoding: .utf8) == "ok"
                && server.requests.last?.header("Accept-Encoding") == "identity")
        gate.open()
        #expect(try await feed.body.collect(upTo: 2) == Data("ok".utf8))
    }

    @Test func aStreamPrefersHTTP1() async throws {
        let server = try holdingServer()
        let client = try stage.client { $0.streamsPreferHTTP1 = ClientConfiguration().streamsPreferHTTP1 }
        #expect(try await client.stream(PinnedRequest(server.url(host: api))).httpVersion == "1.1")
        #expect(try await client.get(server.url(host: api)).httpVersion == "2")
    }

    @Test(arguments: [true, false])
    func anIdleConnectionIsClosed(allowsHTTP2: Bool) async throws {
        let server = try holdingServer(allowsHTTP2: allowsHTTP2)
        let client = try stage.client { $0.idleConnectionLifetime = .seconds(1) }
        try await client.expectReaches(server)
        try await server.waitUntilIdle()
        try await client.expectReaches(server)
        #expect(server.connectionCount == 2)
    }

    @Test func queuedUploadsHoldNoFileOpen() async throws {
        let server = try holdingServer(allowsHTTP2: false)
        let client = try stage.client { $0.maximumConnectionsPerHost = 1 }
        let folder = try ScratchFolder()
        let file = try folder.write("upload", "text").resolvingSymlinksInPath()
        func openCount() throws -> Int {
            try FileManager.default.contentsOfDirectory(atPath: "/proc/self/fd").count {
                (try? FileManager.default.destinationOfSymbolicLink(atPath: "/proc/self/fd/\($0)")) == file.path
            }
        }
        let uploads = (0..<50).map { _ in
            Task { try await client.post(server.url(host: api, path: "/hold"), body: .file(file)) }
        }
        try await server.waitForRequests(1)
        try await Task.sleep(for: .milliseconds(300))
        let control = try FileHandle(forReadingFrom: file)
        #expect((1...5).contains(try openCount()))
        try control.close()
        gate.open()
        for upload in uploads { #expect(try await upload.value.status == 200) }
        #expect(server.requests.map(\.text) == Array(repeating: "text", count: 50))
    }

    /// The kernel takes the whole body at once, and the server needs longer than the limit to read it.
    @Test func theIdleLimitWaitsForAnUploadToDrain() async throws {
        let size = 2 << 20
        let url = try serveOnce { socket in
            socket.limitReceiveBuffer(to: 128 << 10)
            var count = 0
            while count < size, let part = socket.read() {
                count += part.count
                pauseThread(for: .seconds(5) * part.count / size)
            }
            socket.write(Data("HTTP/1.1 204 No Content\r\n\r\n".utf8))
        }
        let client = try stage.client(.excepting(cleartext, for: "127.0.0.1")) {
            $0.timeouts = TimeLimits(idle: .seconds(2))
        }
        #expect(try await client.post(url, body: Data(count: size)).status == 204)
    }

    @Test(arguments: [true, false])
    func anInterimReplyRestartsTheIdleLimit(sendsInterimReplies: Bool) async throws {
        let url = try serveOnce { socket in
            _ = socket.read()
            for _ in 0..<10 {
                pauseThread(for: .milliseconds(400))
                if sendsInterimReplies { socket.write(Data("HTTP/1.1 102 Processing\r\n\r\n".utf8)) }
            }
            socket.write(Data("HTTP/1.1 204 No Content\r\n\r\n".utf8))
        }
        let client = try stage.client(.excepting(cleartext, for: "127.0.0.1")) {
            $0.timeouts = TimeLimits(idle: .seconds(2))
        }
        if sendsInterimReplies {
            #expect(try await client.get(url).status == 204)
        } else {
            try await expectFailure(.timedOut) { try await client.get(url) }
        }
    }

    var cleartext: DomainException { DomainException(allowsInsecureHTTPLoads: true) }

    /// Hands one cleartext connection to `body`, and keeps it open until the client has closed it.
    func serveOnce(_ body: @escaping @Sendable (StreamSocket) -> Void) throws -> URL {
        let listener = try LoopbackListener(address: "127.0.0.1", port: 0)
        startThread {
            guard listener.waitForConnection(), let socket = listener.accept() else { return }
            socket.limitReads(toSeconds: 30)
            body(socket)
            while socket.read() != nil {}
        }
        return try url("http://127.0.0.1:\(listener.address.port)/")
    }

    @Test func aBlockedHandlerHoldsUpOnlyItsOwnRequest() async throws {
        let (server, client) = (try holdingServer(), try stage.client())
        let (isBlocked, mayGoOn) = (Locked(false), Locked(false))
        var request = try PinnedRequest(server.url(host: api))
        request.onProgress = { _ in
            isBlocked.withLock { $0 = true }
            for _ in 0..<3000 where !mayGoOn.current { usleep(10_000) }
            isBlocked.withLock { $0 = false }
        }
        let slow = Task { [request] in try await client.send(request) }
        for _ in 0..<3000 where !isBlocked.current { try await Task.sleep(for: .milliseconds(10)) }
        #expect(try await client.get(server.url(host: api)).status == 200)
        #expect(isBlocked.current)
        mayGoOn.withLock { $0 = true }
        #expect(try await slow.value.status == 200)
    }

    @Test func theTotalLimitBoundsAProviderThatIgnoresCancellation() async throws {
        let server = try holdingServer()
        let (signal, release) = AsyncStream.makeStream(of: Void.self)
        defer { release.finish() }
        let bearer = try BearerTokenMiddleware(origin: server.url(host: api)) {
            await Task.detached { for await _ in signal {} }.value
            return "late"
        }
        let client = try stage.client {
            $0.middleware = [bearer]
            $0.timeouts = TimeLimits(total: .milliseconds(200))
        }
        #expect(
            try await expectFailure(.timedOut) { try await client.get(server.url(host: api)) }.reason.contains("total"))
        #expect(server.requests.isEmpty)
    }

    @Test func aProviderMayCallItsOwnClient() async throws {
        let server = try holdingServer()
        let own = Locked<PinnedClient?>(nil)
        defer { own.withLock { $0 = nil } }
        let bearer = try BearerTokenMiddleware(origin: server.url(host: api)) {
            try await String(decoding: #require(own.current).get(server.url(host: api)).body, as: UTF8.self)
        }
        let client = try stage.client { $0.middleware = [bearer] }
        own.withLock { $0 = client }
        _ = try await client.get(server.url(host: api))
        #expect(server.requests.map { $0.header("Authorization") } == [nil, "Bearer ok"])
    }

    @Test func anOverrideHoldsForAHostThatStartsWithADash() async throws {
        let host = "-a.localhost"
        let server = try TestServer(identity: stage.issuer.issue(for: host), address: "127.0.0.2")
        let client = try stage.client {
            $0.addressOverrides = [try? AddressOverride(host: host, address: "127.0.0.2")].compactMap { $0 }
        }
        try await client.expectReaches(server, as: host)
    }
}
