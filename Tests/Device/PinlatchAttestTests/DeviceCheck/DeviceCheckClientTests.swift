import Foundation
import PinlatchAttest
import PinlatchTesting
import Testing

struct DeviceCheckClientTests {
    private let apple: LoopbackApple
    private let client: DeviceCheckClient
    private let token: Data = LoopbackApple.token

    init() async throws {
        // The client's own retries must not add to the counts below.
        apple = try await LoopbackApple(middleware: [RetryMiddleware()])
        client = try apple.deviceCheck()
    }

    @Test func bitsAreSetAndReadBack() async throws {
        try await client.validate(token: token)
        #expect(try await client.bits(forToken: token) == nil)
        try await client.setBits(forToken: token, bit1: true)
        #expect(apple.state.current.bits == ["bit1": true])
        #expect(try await client.bits(forToken: token) == DeviceBits(bit0: false, bit1: true, month: "2026-12"))
        try await client.setBits(forToken: token, bit0: true, bit1: false)
        #expect(try await client.bits(forToken: token) == DeviceBits(bit0: true, bit1: false, month: "2026-12"))
        #expect(apple.server.requests.first?.target == "/v1/validate_device_token")
    }

    @Test func onlyApplesOwnWordsMeanThatBitsWereNeverSet() async throws {
        apple.script([TestResponse(text: "Bit State Not Found\n")])
        #expect(try await client.bits(forToken: token) == nil)
        let bodies: [String] = [
            "", "OK", "null", "{}", "<html>", "Bit State Not Found yet", String(repeating: "[", count: 60_000),
            #"{"bit0":true,"last_update_time":"2026-12"}"#, #"{"bit0":1,"bit1":0,"last_update_time":"2026-12"}"#,
            #"{"bit0":true,"bit1":true,"last_update_time":"2026-13"}"#,
        ]
        for body in bodies {
            apple.script([TestResponse(text: body)])
            let error: DeviceCheckError? = try await LoopbackApple.failure {
                _ = try await client.bits(forToken: token)
            }
            #expect(error?.code == .badReply, "\(body.prefix(80))")
        }
    }

    @Test func aStrange200IsNoSuccess() async throws {
        apple.script([
            TestResponse(text: "OK"), TestResponse(text: "<html>"), TestResponse(text: "Bit State Not Found"),
        ])
        #expect(try await validation() == nil)
        #expect(try await validation()?.code == .badReply)
        #expect(
            try await LoopbackApple.failure { try await client.setBits(forToken: token, bit0: true) }?.code == .badReply
        )
    }

    @Test func eachStatusHasItsCodeAndItsNumberOfTries() async throws {
        let cases: [(status: Int, text: String, code: DeviceCheckError.Code, tries: Int)] = [
            (400, "Bad Device Token", .badDeviceToken, 1), (400, "Bad Authorization Token", .unauthorized, 1),
            (400, "Bad Timestamp", .badRequest, 1), (403, "", .forbidden, 1), (404, "", .badReply, 1),
            (405, "", .badReply, 1), (304, "", .badReply, 1), (204, "", .badReply, 1), (307, "", .badReply, 1),
            (429, "", .rateLimited, 3), (500, "", .unavailable, 3), (503, "", .unavailable, 3),
            (401, "", .unauthorized, 2),
        ]
        let jwt: String = try await apple.credentials.token(at: apple.state.current.now)
        for (status, text, code, tries) in cases {
            let before: Int = apple.server.requests.count
            let echo: String = "\(text) \(jwt) \(token.base64EncodedString())"
            let reply = TestResponse(status: status, headers: ["Location": "/v1/elsewhere"], text: echo)
            apple.script(Array(repeating: reply, count: 9))
            let error: DeviceCheckError = try #require(try await validation())
            #expect(error.code == code && error.status == status, "\(error)")
            #expect(apple.server.requests.count - before == tries, "\(status)")
            var shown: String = "\(error)"
            dump(error, to: &shown)
            #expect(!shown.contains(jwt.prefix(12)) && !shown.contains("////"))
        }
    }

    @Test func aFaultThatPassesIsRiddenOut() async throws {
        apple.script([TestResponse(status: 429, headers: ["Retry-After": "4"]), .hangUp])
        try await client.setBits(forToken: token, bit0: true)
        #expect(apple.state.current.bits == ["bit0": true])
        #expect(apple.state.current.waits.first == .seconds(4))
        #expect(apple.server.requests.count == 3)
    }

    @Test func aLongWaitIsLeftToTheCaller() async throws {
        apple.script([TestResponse(status: 429, headers: ["Retry-After": "120"])])
        #expect(try await validation()?.retryAfter == .seconds(120))
        #expect(apple.server.requests.count == 1)
    }

    @Test func aReplyHasALimit() async throws {
        apple.script([65_536, 65_537].map { TestResponse(text: String(repeating: " ", count: $0)) })
        #expect(try await validation() == nil)
        #expect(try await validation()?.code == .badReply)
    }

    @Test func aBadTokenIsRefusedAndAnImpossibleOneIsNotSent() async throws {
        for size in [0, 65_537, 100] {
            let error: DeviceCheckError? = try await LoopbackApple.failure {
                try await client.validate(token: Data(count: size))
            }
            #expect(error?.code == .badDeviceToken)
        }
        await #expect(throws: AttestationSetupError.self) { try await client.setBits(forToken: token) }
        #expect(apple.server.requests.count == 1)
    }

    @Test func theClientsPolicyGuardsTheJWT() async throws {
        try apple.client.replacePolicy(
            TransportPolicy(domains: ["127.0.0.1": DomainPolicy(pins: [Pin(key: TestKey().hash)])]))
        await #expect(throws: Refusal.self) { try await client.validate(token: token) }
        #expect(apple.server.requests.isEmpty)
    }

    /// These clients make no call.
    @Test func eachEnvironmentHasItsHostAndABaseURLMustBeHTTPS() throws {
        var urls: [String] = []
        for environment: AppAttestEnvironment in [.production, .development] {
            let (key, pinned): (DeviceCheckCredentials, PinnedClient) = (apple.credentials, apple.client)
            urls.append("\(try DeviceCheckClient(credentials: key, environment: environment, client: pinned).baseURL)")
            urls.append("\(try FraudMetricClient(credentials: key, environment: environment, client: pinned).baseURL)")
        }
        let hosts: [String] = [
            "api.devicecheck", "data.appattest", "api.development.devicecheck", "data-development.appattest",
        ]
        #expect(urls == hosts.map { "https://\($0).apple.com" })
        for text in ["http://127.0.0.1", "https://u:p@127.0.0.1", "https://127.0.0.1/?a", "file:///a"] {
            let url: URL = try #require(URL(string: text))
            #expect(throws: AttestationSetupError.self) {
                try DeviceCheckClient(credentials: apple.credentials, environment: .production, baseURL: url)
            }
        }
    }

    private func validation() async throws -> DeviceCheckError? {
        try await LoopbackApple.failure { try await client.validate(token: token) }
    }
}
