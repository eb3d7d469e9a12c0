import CPinlatchCurl
import PinlatchSupport
import PinlatchTestSupport
import PinlatchTesting
import PinlatchURLSession
import Testing

@Suite(OwnProcess()) struct EnforcementTests {
    @Test func aSecondCallIsAnErrorAndAFailedOneDoesNotCount() async throws {
        let stage = try Stage()
        var wrong = ClientConfiguration()
        wrong.maximumConnectionsPerHost = 0
        #expect(throws: RequestError.self) { try URLSession.enforce(configuration: wrong) }
        try stage.enforce(.pinning(.stranger()))
        #expect(#expect(throws: EnforcementError.self) { try stage.enforce() }?.code == .alreadyEnforced)
        try await URLSession.shared.expectRefuses(stage.server(), .pinMismatch)
    }

    @Test func eachKindOfRefusalIsPrintedOnce() async throws {
        let stage = try Stage()
        try stage.enforce(.pinning(.stranger()))
        for _ in 1...3 { try await URLSession.shared.expectRefuses(stage.server(), .pinMismatch) }
        try await URLSession.shared.expectRefuses(TestServer(identity: nil), .cleartext)
        // This process's standard error is a file.
        let printed = try String(contentsOf: URL(filePath: "/proc/self/fd/2"), encoding: .utf8)
        #expect(printed.matches(of: #/URLSession refused \((.+?)\)/#).map(\.1) == ["pin-mismatch", "cleartext"])
        #expect(!printed.contains("s3cret"))
    }

    @Test func otherFailuresKeepTheirCodes() async throws {
        let (stage, gate) = (try Stage(), try ReplyGate())
        let (stopped, slow) = (try stage.server(), try stage.server { _ in .ok.held(by: gate) })
        stopped.stop()
        try stage.enforce()
        let error = try await #require(throws: URLError.self) {
            try await URLSession.shared.data(from: stopped.url(host: api))
        }
        #expect(error.code == .cannotConnectToHost && Refusal(error) == nil)
        #expect(error.localizedDescription.contains("\(stopped.port)"))
        let task = Task { try await URLSession.shared.data(from: slow.url(host: api)) }
        try await slow.waitForRequests(1)
        task.cancel()
        #expect(await #expect(throws: URLError.self) { try await task.value }?.code == .cancelled)
    }

    @Test func anEventHandlerMayUseURLSession() async throws {
        let stage = try Stage()
        let (server, collector) = (try stage.server(), try stage.server())
        let address = try collector.url(host: other)
        try stage.enforce(.pinning(.stranger())) {
            $0.onEvent = { if $0.kind == .refused { _ = try? Data(contentsOf: address) } }
        }
        try await URLSession.shared.expectRefuses(server, .pinMismatch)
        #expect(collector.requests.count == 1)
    }

    @Test func theFirstEventsHandlerIsAlreadyUnderThePolicy() async throws {
        let (fleet, plain, calls) = (try Fleet(), try TestServer(identity: nil), Locked(0))
        let address = try plain.url()
        var configuration = ClientConfiguration()
        configuration.proxy = .direct
        configuration.updates = UpdateSettings(stateFolder: fleet.scratch.url, interval: nil)
        configuration.onEvent = { event in
            guard event.kind == .updateTaken else { return }
            calls.withLock { $0 += 1 }
            _ = try? Data(contentsOf: address)
        }
        setenv("no_proxy", "*", 1)
        let bundled = try fleet.client().policy
        try await fleet.client().install(update: fleet.update(serial: 2))
        try URLSession.enforce(bundled, configuration: configuration)
        #expect(calls.current == 1 && plain.connectionCount == 0)
    }

    @Test func aStreamOfAnEarlierPolicyDoesNotTakeTheLastConnection() async throws {
        let (stage, gate) = (try Stage(), try ReplyGate())
        let server = try TestServer(identity: stage.identity, allowsHTTP2: true) {
            $0.path == "/held" ? .ok.held(by: gate) : .ok
        }
        let enforcement = try stage.enforce(.pinning(stage.pin))
        let settings = URLSessionConfiguration.ephemeral
        settings.httpMaximumConnectionsPerHost = 1
        let session = URLSession(configuration: settings)
        let held = Task { try await session.data(from: server.url(host: api, path: "/held")) }
        defer { held.cancel() }
        try await server.waitForRequests(1)
        try enforcement.replacePolicy(.pinning(stage.pin, .stranger()))
        try await session.expectReaches(server)
    }

    /// The policy takes turns at refusing one honest host, whose tasks are then stopped at every stage.
    @Test func tasksAreWithdrawnUnderLoad() async throws {
        let stage = try Stage()
        let servers = try [false, true].map {
            try TestServer(identity: stage.identity, allowsHTTP2: $0) { TestResponse(body: $0.body) }
        }
        let enforcement = try stage.enforce(.pinning(stage.pin)) { $0.onEvent = { _ in } }
        let outcomes = Locked<Set<Bool>>([])
        try await withThrowingDiscardingTaskGroup { group in
            for task in 0..<10 {
                group.addTask {
                    for step in 0..<30 {
                        if task < 2 { try enforcement.replacePolicy(.pinning(step % 4 == 2 ? .stranger() : stage.pin)) }
                        var request = secretRequest(to: try servers[step % 2].url(host: api))
                        request.httpBody = Data(repeating: UInt8(step), count: 100_000)
                        do {
                            #expect(try await URLSession.shared.data(for: request).0 == request.httpBody)
                            outcomes.withLock { _ = $0.insert(true) }
                        } catch {
                            #expect(Refusal(error)?.code == .pinMismatch, "\(error)")
                            outcomes.withLock { _ = $0.insert(false) }
                        }
                    }
                }
            }
        }
        #expect(outcomes.current == [true, false])
    }

    @Test func anotherUserOfLibcurlIsLeftAlone() async throws {
        let plain = try TestServer(identity: nil) { _ in TestResponse(status: 204) }
        try Stage().enforce()
        try await URLSession.shared.expectRefuses(plain, as: "127.0.0.1", .cleartext)
        let easy = curl_easy_init()
        defer { curl_easy_cleanup(easy) }
        pinlatch_set_text(easy, CURLOPT_URL, try plain.url().absoluteString)
        pinlatch_set_text(easy, CURLOPT_PROXY, "")
        // It has a timer, as Foundation's handles do.
        let multi = curl_multi_init()
        defer { curl_multi_cleanup(multi) }
        _ = pinlatch_multi_set_callbacks(multi, nil, { _, _, _, _, _ in 0 }, { _, _, _ in 0 })
        curl_multi_add_handle(multi, easy)
        defer { curl_multi_remove_handle(multi, easy) }
        var running: Int32 = 1
        for _ in 0..<3000 where running > 0 {
            curl_multi_perform(multi, &running)
            try await Task.sleep(for: .milliseconds(10))
        }
        #expect(plain.requests.count == 1)
    }

    /// PINLATCH_SESSION_REQUESTS makes it a long trial.
    @Test func fiftyTasksWhileThePolicyIsSwapped() async throws {
        let total = ProcessInfo.processInfo.environment["PINLATCH_SESSION_REQUESTS"].flatMap { Int($0) } ?? 1000
        let stage = try Stage()
        let impostor = try stage.issuer.issue(for: api)
        let honest = try [false, true].map {
            try TestServer(identity: stage.identity, allowsHTTP2: $0) { TestResponse(body: $0.body) }
        }
        let rogues = try [false, true].map { try TestServer(identity: impostor, allowsHTTP2: $0) }
        let enforcement = try stage.enforce(.pinning(stage.pin)) { $0.onEvent = { _ in } }
        let sessions = [URLSession.shared, URLSession(configuration: .ephemeral)]
        try await withThrowingDiscardingTaskGroup { group in
            for task in 0..<50 {
                group.addTask {
                    for step in 0..<total / 50 {
                        if step % 5 == 0, task % 25 == 0 {
                            try enforcement.replacePolicy(.pinning(stage.pin, .stranger()))
                        }
                        let (session, isRogue) = (sessions[task % 2], step % 20 == task % 20)
                        var request = secretRequest(to: try (isRogue ? rogues : honest)[step % 2].url(host: api))
                        request.httpBody = Data("\(task)-\(step)".utf8)
                        if isRogue {
                            try await expectSessionRefusal(.pinMismatch) { try await session.data(for: request) }
                        } else {
                            #expect(try await session.data(for: request).0 == request.httpBody)
                        }
                    }
                }
            }
        }
        let bodies = honest.flatMap(\.requests).map(\.text)
        #expect(bodies.count == total / 20 * 19 && Set(bodies).count == bodies.count)
        #expect(rogues.allSatisfy { $0.receivedByteCount == 0 && $0.connectionCount > 0 })
    }
}
