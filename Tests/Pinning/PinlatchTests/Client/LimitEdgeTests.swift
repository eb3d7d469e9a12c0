import Foundation
import Pinlatch
import PinlatchTesting
import Testing

@testable import PinlatchCurl

/// Each default limit, at its last allowed value and at the next.
@Suite struct LimitEdgeTests {
    @Test(arguments: bothVersions)
    func aServerMaySend16Certificates(version: TLSProtocolVersion) async throws {
        let stage = try Stage(version)
        let extras: [X509Certificate] = try (0..<15).map { _ in try TestAuthority().certificate }
        let server: TestServer = try stage.server(stage.identity.sending([stage.issuer.certificate] + extras))
        #expect(try await stage.client().expectRefuses(server, .untrustedChain).reason.contains("limit is 16"))
        try server.replaceIdentity(stage.identity.sending([stage.issuer.certificate] + extras.dropLast()))
        try await stage.client().expectReaches(server)
    }

    @Test(arguments: bothVersions)
    func aServerMaySend100KiBOfCertificates(version: TLSProtocolVersion) async throws {
        let stage = try Stage(version)
        let room: Int = 100 << 10 - stage.identity.certificate.der.count - stage.issuer.certificate.der.count
        let half: X509Certificate = try Self.certificate(ofSize: 50_000)
        func identity(over: Int) throws -> TestIdentity {
            let rest: X509Certificate = try Self.certificate(ofSize: room - 50_000 + over)
            return stage.identity.sending([stage.issuer.certificate, half, rest])
        }
        let server: TestServer = try stage.server(identity(over: 1))
        #expect(try await stage.client().expectRefuses(server, .untrustedChain).reason.contains("100 KiB"))
        try server.replaceIdentity(identity(over: 0))
        try await stage.client().expectReaches(server)
    }

    @Test func headersMayFill256KiB() async throws {
        let stage = try Stage()
        let server: TestServer = try stage.server { request in
            let line: String = "X: \(String(repeating: "a", count: 1000))\r\n"
            let start: String = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n" + String(repeating: line, count: 250) + "Y: "
            let rest: Int = 256 << 10 - start.utf8.count - 4 + (request.path == "/over" ? 1 : 0)
            return .raw(Data((start + String(repeating: "a", count: rest) + "\r\n\r\n").utf8))
        }
        #expect(try await stage.client().get(server.url(host: api)).headers.values(for: "X").count == 250)
        let error: NetworkError = try await expectFailure(.headersTooLarge) {
            try await stage.client().get(server.url(host: api, path: "/over"))
        }
        #expect(error.reason.contains("256 KiB"))
    }

    @Test func aBodyMayFill64MiB() async throws {
        let stage = try Stage()
        let server: TestServer = try stage.server {
            TestResponse(body: Data(count: 64 << 20 + ($0.path == "/over" ? 1 : 0)))
        }
        let size: Int = try await stage.client().get(server.url(host: api)).body.count
        #expect(size == 64 << 20)
        let error: NetworkError = try await expectFailure(.bodyTooLarge) {
            try await stage.client().get(server.url(host: api, path: "/over"))
        }
        #expect(error.reason.contains("64 MiB"))
    }

    /// libcurl keeps the time to connect, so only its default is seen here.
    @Test func theIdleAndTotalLimitsEndOnTime() {
        let limits: TimeLimits = ClientConfiguration().timeouts
        #expect(limits == TimeLimits(connect: .seconds(10), idle: .seconds(60), total: nil))
        var idle = TransferClock(idleTimeout: limits.idle, deadline: nil, uploads: false)
        idle.noteProgress()
        let end: ContinuousClock.Instant = idle.lastProgress + .seconds(60)
        for (clock, word) in [
            (idle, "idle"), (TransferClock(idleTimeout: limits.idle, deadline: end, uploads: false), "total"),
        ] {
            #expect(clock.timeout(at: end - .nanoseconds(1)) == nil)
            #expect(clock.timeout(at: end).map { "\($0)".contains("\(word) time limit") } == true)
        }
    }

    /// A signature's length varies by a byte or two, so it takes a few tries.
    private static func certificate(ofSize size: Int) throws -> X509Certificate {
        var padding: Int = size - 500
        var found: X509Certificate?
        for _ in 0..<200 where found == nil {
            let value: String = "DER:" + String(repeating: "00", count: padding)
            let made: X509Certificate = try TestAuthority { $0.extensions["1.2.3.4"] = value }.certificate
            if made.der.count == size { found = made }
            padding += size - made.der.count
        }
        return try #require(found)
    }
}
