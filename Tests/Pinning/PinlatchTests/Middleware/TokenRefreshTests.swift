import Foundation
import Pinlatch
import PinlatchSupport
import PinlatchTesting
import Testing

@Suite struct TokenRefreshTests {
    struct SignedOut: Error {}

    let stage: Stage
    let server: TestServer
    let refreshes = Locked(0)

    init() throws {
        stage = try Stage()
        server = try stage.server { request in
            request.path == "/login" || request.header("Authorization") == "Bearer new"
                ? TestResponse(text: "new") : TestResponse(status: 401)
        }
    }

    private func bearer(
        from token: String? = "old", timeLimit: Duration = .seconds(60),
        refresh: @escaping @Sendable () async throws -> String
    ) throws -> BearerTokenMiddleware {
        try BearerTokenMiddleware(origin: server.url(host: api), token: token, refreshTimeLimit: timeLimit) {
            [refreshes] in
            refreshes.withLock { $0 += 1 }
            return try await refresh()
        }
    }

    private func client(_ bearer: BearerTokenMiddleware) throws -> PinnedClient {
        try stage.client { $0.middleware = [bearer] }
    }

    private func statuses(of count: Int, by client: PinnedClient) async throws -> [Int?] {
        let url = try server.url(host: api)
        return await withTaskGroup(of: Int?.self) { group in
            for _ in 0..<count {
                group.addTask {
                    do { return try await client.post(url, body: Data("a".utf8)).status } catch {
                        return error is SignedOut ? nil : 0
                    }
                }
            }
            return await group.reduce(into: []) { $0.append($1) }
        }
    }

    @Test(arguments: ["old", nil])
    func allShareOneRefreshThatUsesTheSameClient(token: String?) async throws {
        let own = Locked<PinnedClient?>(nil)
        defer { own.withLock { $0 = nil } }
        let client = try client(
            bearer(from: token) { [server] in
                String(
                    decoding: try await own.current?.get(server.url(host: api, path: "/login")).body ?? Data(),
                    as: UTF8.self)
            })
        own.withLock { $0 = client }
        #expect(try await statuses(of: 40, by: client) == Array(repeating: 200, count: 40) && refreshes.current == 1)
        #expect(server.requests.first { $0.path == "/login" }?.header("Authorization") == nil)
        #expect(server.requests.count { $0.header("Authorization") == "Bearer new" && $0.text == "a" } == 40)
    }

    @Test func aRequestThatWaitsForOneUsersTokenNeverGetsAnothers() async throws {
        let own = Locked<BearerTokenMiddleware?>(nil)
        defer { own.withLock { $0 = nil } }
        let bearer = try bearer(from: nil) {
            try own.current?.replaceToken("new")
            return "dropped"
        }
        own.withLock { $0 = bearer }
        let client = try client(bearer)
        let error = await #expect(throws: RequestError.self) { try await client.get(server.url(host: api)) }
        #expect(error?.description.contains("replaced the token") == true && server.requests.isEmpty)
        #expect(try await statuses(of: 1, by: client) == [200])
    }

    @Test func aFailureReachesEveryWaiterAndTheNextRequestTriesAgain() async throws {
        let gate = try ReplyGate()
        let slow = try stage.server { _ in TestResponse(status: 401).held(by: gate) }
        let bearer = try BearerTokenMiddleware(origin: slow.url(host: api), token: "old") { [refreshes] in
            refreshes.withLock { $0 += 1 }
            throw SignedOut()
        }
        let (client, url) = (try client(bearer), try slow.url(host: api))
        let waiters = (1...10).map { _ in Task { try await client.get(url) } }
        try await slow.waitForRequests(10)
        gate.open()
        for waiter in waiters { await #expect(throws: SignedOut.self) { try await waiter.value } }
        #expect(refreshes.current == 1 && slow.requests.count == 10)
        await #expect(throws: SignedOut.self) { try await client.get(url) }
        #expect(refreshes.current == 2)
    }

    @Test func aSecond401IsTheResponse() async throws {
        #expect(try await statuses(of: 1, by: client(bearer { "bad" })) == [401])
        #expect(refreshes.current == 1 && server.requests.count == 2)
    }

    @Test func aStreamIsNotSentAgainButTheNextOnePasses() async throws {
        let client = try client(bearer { "new" })
        for status in [401, 200] {
            let body = RequestBody.stream(ResponseBody(Data("a".utf8)))
            #expect(try await client.post(server.url(host: api), body: body).status == status)
        }
        #expect(server.requests.count == 2)
    }

    @Test func aCancelledWaiterAndATimeLimitLeaveTheRefreshToFinish() async throws {
        let isAllowed = Awaited(false)
        let client = try client(
            bearer(timeLimit: .milliseconds(300)) {
                await isAllowed.wait(timeLimit: .seconds(60)) { $0 }
                try Task.checkCancellation()
                return "new"
            })
        let first = Task { try await client.get(server.url(host: api)) }
        try await server.waitForRequests(1)
        first.cancel()
        await #expect(throws: (any Error).self) { try await first.value }
        try await expectFailure(.timedOut) { try await client.get(server.url(host: api)) }
        isAllowed.update { $0 = true }
        #expect(try await statuses(of: 1, by: client) == [200])
    }

    @Test func oneUsersRequestIsNeverSentAsAnothers() async throws {
        let own = Locked<BearerTokenMiddleware?>(nil)
        defer { own.withLock { $0 = nil } }
        let bearer = try bearer {
            try own.current?.replaceToken("new")
            return "dropped"
        }
        own.withLock { $0 = bearer }
        let client = try client(bearer)
        #expect(try await statuses(of: 1, by: client) + statuses(of: 1, by: client) == [401, 200])
        var dumped = ""
        dump(bearer, to: &dumped)
        #expect(server.requests.count == 2 && !dumped.contains("new"))
    }
}
