import Foundation
import Pinlatch
import PinlatchTesting
import Testing

@Suite(.timeLimit(.minutes(2))) struct ScheduleTests {
    private let fleet: Fleet

    init() throws {
        fleet = try Fleet()
        fleet.serve(try fleet.update(serial: 2))
    }

    /// A program that makes one request and exits. The bundled pins would refuse it.
    private func runOnce() async throws {
        let client = try fleet.client {
            $0.updates.interval = .seconds(86_400)
            $0.updates.startupWait = .seconds(60)
        }
        #expect(try await client.get(fleet.server.url(host: api)).status == 200)
    }

    @Test(arguments: [(3600.0, 1), (172_800.0, 2), (-3600.0, 2)])
    func aShortLivedProgramChecksWhenNoCheckIsOnRecordOrOneIsOverdue(pause: TimeInterval, checks: Int) async throws {
        fleet.stage.advanceClock(by: 7200)
        try await runOnce()
        fleet.stage.advanceClock(by: pause)
        try await runOnce()
        #expect(fleet.checks.count == checks)
    }

    @Test func aCheckWhoseUpdateWasLostDoesNotCount() async throws {
        try await runOnce()
        try FileManager.default.removeItem(at: fleet.storedFile)
        try await runOnce()
        #expect(fleet.checks.count == 2)
    }

    @Test func aSilentUpdateServerHoldsRequestsOnlyBriefly() async throws {
        let (silent, stage) = (try SilentServer(), fleet.stage)
        let plist = Fleet.plist(
            pins: [stage.identity.key.hash], serial: 1, from: try silent.url(host: api), by: fleet.key)
        let client = try stage.client(TransportPolicy(plist: plist)) { $0.updates.startupWait = .milliseconds(50) }
        try await client.expectReaches(fleet.server)
        #expect(fleet.updateEvents.isEmpty)
    }

    @Test func aFailedCheckIsTriedAgainSoon() async throws {
        fleet.serve(nil)
        var taken: AsyncStream<TrustEvent>?
        let client = try fleet.client {
            $0.updates.interval = .seconds(86_400)
            $0.updates.firstRetry = .milliseconds(10)
            taken = $0.watch(.updateTaken)
        }
        try await fleet.server.waitForRequests(3)
        fleet.serve(try fleet.update(serial: 2))
        for await _ in try #require(taken) { break }
        #expect(client.policy.serial == 2)
    }

    @Test(arguments: [(0, 86_400), (1, 5), (2, 10), (5, 80), (11, 3600), (1000, 3600)])
    func theWaitDoublesAndIsSpread(failures: Int, seconds: Int) {
        let delays = (1...200).compactMap { _ in UpdateSettings().delay(afterFailures: failures) }
        let middle = Duration.seconds(seconds)
        #expect(delays.allSatisfy { $0 >= middle * 0.749 && $0 <= middle * 1.251 } && Set(delays).count > 100)
    }
}
