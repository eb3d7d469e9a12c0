import Foundation
import Pinlatch
import PinlatchTesting
import Testing

@Suite struct ReportDeliveryTests {
    private let stage: Stage
    private let server: TestServer

    init() throws {
        stage = try Stage()
        server = try stage.server()
    }

    @Test func aFailureIsReportedOnceADayToEachCollector() async throws {
        let (first, second) = (try stage.server(), try stage.server())
        let client = try stage.client(.failing(reportingTo: first.reportURL(), second.reportURL()))
        for (seconds, count) in [(0.0, 1), (0, 1), (80_000, 1), (7000, 2)] {
            stage.advanceClock(by: seconds)
            try await client.expectRefuses(server, .pinMismatch)
            for collector in [first, second] { #expect(try await collector.reports(from: client).count == count) }
        }
        try server.replaceIdentity(stage.issuer.issue(for: api))
        try await client.expectRefuses(server, .pinMismatch)
        #expect(try await first.reports(from: client).count == 3)
    }

    @Test(arguments: ["an error", "a redirect", "a long reply"])
    func aReportThatWasNotTakenGoesAgainLater(reply: String) async throws {
        let elsewhere = try stage.server()
        let response: TestResponse =
            switch reply {
            case "an error": TestResponse(status: 503)
            case "a redirect": .redirect(to: try elsewhere.reportURL(), status: 307)
            default: TestResponse(body: Data(count: 1 << 20))
            }
        let collector = try stage.server { _ in response }
        let client = try stage.client(.failing(reportingTo: collector.reportURL()))
        for (seconds, count) in [(0.0, 1), (0, 1), (301, 2)] {
            stage.advanceClock(by: seconds)
            try await client.expectRefuses(server, .pinMismatch)
            #expect(try await collector.reports(from: client).count == count)
        }
        #expect(elsewhere.connectionCount == 0)
    }

    @Test func aBadCollectorIsNotReportedInTurn() async throws {
        let (forged, watching) = (try stage.server(TestAuthority(name: "Forger").issue(for: other)), try stage.server())
        let client = try stage.client(
            TransportPolicy(domains: [
                api: DomainPolicy(pins: [.stranger()], reportURLs: [forged.reportURL()]),
                other: DomainPolicy(pins: [stage.pin], reportURLs: [watching.reportURL(host: api)]),
            ]))
        try await client.expectRefuses(server, .pinMismatch)
        #expect(try await watching.reports(from: client).isEmpty)
        #expect(forged.connectionCount == 1 && forged.requests.isEmpty)
        #expect(stage.events.map(\.host.description) == [api])

        try await client.expectRefuses(forged, as: other, .untrustedChain)
        #expect(try await watching.reports(from: client).map(\.hostname) == [other])
    }

    @Test func aSlowOrDeadCollectorDelaysNoRequestAndNoOtherCollector() async throws {
        let gate = try ReplyGate()
        let (slow, quick) = (try stage.server { _ in .ok.held(by: gate) }, try stage.server())
        let dead = try stage.server { _ in .hangUp }
        let client = try stage.client(
            .failing(reportingTo: slow.reportURL(), dead.reportURL(), quick.reportURL(), reportOnly: true)
        ) { $0.reportTimeLimit = .seconds(600) }
        try await client.expectReaches(server)
        for collector in [slow, quick] { _ = try await collector.waitForRequests(1) }
        try await client.expectReaches(server)

        #expect(await !client.waitForReports(timeLimit: .milliseconds(10)))
        #expect(await !client.waitForReports(timeLimit: .seconds(-1)))
        let waiting = Task { await client.waitForReports(timeLimit: .seconds(Int64.max)) }
        waiting.cancel()
        #expect(await !waiting.value)
        gate.open()
        #expect(await client.waitForReports(timeLimit: .seconds(60)))
        #expect(await client.waitForReports(timeLimit: .zero))
    }

    @Test func aReportDoesNotHoldADroppedClientAndIsGivenUp() async throws {
        let silent = try SilentServer()
        weak var dropped: PinnedClient?
        do {
            let client = try stage.client(.failing(reportingTo: silent.url(host: other)))
            dropped = client
            try await client.expectRefuses(server, .pinMismatch)
        }
        #expect(dropped == nil)
        try await silent.waitForBytes()
        try await silent.waitUntilIdle()
    }

    @Test func aPooledConnectionRaisesTheEarlyWarningsOnTime() async throws {
        let (handover, end) = (Date() + 7200, Date() + 3600 + 30 * secondsInADay)
        let client = try stage.client(
            .pinning(
                Pin(key: TestKey().hash, window: ValidityWindow(notBefore: handover, notAfter: end)),
                Pin(key: stage.identity.key.hash, window: ValidityWindow(notAfter: end))))
        let expected: [[TrustEvent.Kind]] = [[], [.pinsEnding], [.pinsEnding, .pinsEnding, .backupPinInUse]]
        for kinds in expected {
            for _ in 0..<2 { try await client.expectReaches(server) }
            #expect(stage.events.map(\.kind).filter { $0 != .accepted } == kinds)
            stage.advanceClock(by: 3601)
        }
        #expect(server.connectionCount == 1)
    }
}
