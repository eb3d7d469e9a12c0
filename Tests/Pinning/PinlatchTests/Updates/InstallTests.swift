import Foundation
import Pinlatch
import PinlatchSupport
import PinlatchTestSupport
import PinlatchTesting
import Testing

@Suite struct InstallTests {
    let fleet: Fleet

    init() throws { fleet = try Fleet() }

    @Test func anUpdateFromElsewhereIsCheckedAndStored() async throws {
        let client = try fleet.client()
        for (update, code) in [
            (try fleet.update(serial: 2, by: UpdateSigningKey()), UpdateRejection.Code.badSignature),
            (try fleet.update(serial: 2, path: "/other"), .wrongApp), (try fleet.update(serial: 1), .notNewer),
            (Data(), .malformed),
        ] {
            #expect(
                await #expect(throws: UpdateRejection.self) { try await client.install(update: update) }?.code == code)
        }
        try await client.expectRefuses(fleet.server, .pinMismatch)
        let update = try fleet.update(serial: 2)
        let outcomes = try await [client.install(update: update), client.install(update: update)]
        #expect(outcomes.map(\.isNew) == [true, false] && outcomes.allSatisfy(\.isStored) && fleet.checks.isEmpty)
        try await fleet.client().expectReaches(fleet.server)
        #expect(try await !fleet.client(isStoring: false).install(update: update).isStored)
    }

    @Test func aThresholdCountsDifferentKeys() async throws {
        let (second, stranger) = (try UpdateSigningKey(), try UpdateSigningKey())
        func policy(_ threshold: Int, keys: [UpdateSigningKey]) throws -> TransportPolicy {
            let url = try fleet.server.url(host: api, path: "/update")
            return try TransportPolicy(
                updates: UpdateSource(url: url, signingKeys: keys.map(\.publicKey), threshold: threshold))
        }
        for threshold in [0, 2] { #expect(throws: PolicyError.self) { try policy(threshold, keys: [second, second]) } }

        let once = try fleet.update(serial: 2)
        var doubled = try UpdateEnvelope(parsing: once)
        doubled.signatures += doubled.signatures
        let strict = try policy(2, keys: [fleet.key, fleet.key, second])
        for update in [once, doubled.json, try fleet.key.addSignature(to: once), try stranger.addSignature(to: once)] {
            let rejection = #expect(throws: UpdateRejection.self) { try strict.applying(update: update, over: 0) }
            #expect(rejection?.code == .badSignature && rejection?.description.contains("1 of the 2") == true)
        }
        let twice = try second.addSignature(to: once)
        #expect(try strict.applying(update: twice, over: 0).updates?.threshold == 2)

        // A release that raises the threshold starts beside what the earlier one stored.
        try await fleet.client().install(update: once)
        let later = try fleet.stage.client(strict) {
            $0.updates = UpdateSettings(stateFolder: fleet.scratch.url, interval: nil)
        }
        try await later.expectReaches(fleet.server)
        #expect(later.policy.serial == 0)
        #expect(try await later.install(update: twice).isStored)

        // So does one that drops a key which signed.
        let folder = try ScratchFolder()
        let settings = UpdateSettings(stateFolder: folder.url, interval: nil)
        try await fleet.stage.client(strict) { $0.updates = settings }.install(update: twice)
        try await fleet.stage.client(policy(2, keys: [second, stranger])) { $0.updates = settings }.expectReaches(
            fleet.server)
        withExtendedLifetime(folder) {}
    }

    @Test func aClockInThePastIsNamedAndTheUpdateComesOnceItIsSet() async throws {
        fleet.serve(try fleet.update(serial: 2))
        fleet.stage.advanceClock(by: -50 * 365 * 86_400)
        let events = Awaited<[TrustEvent.Kind]>([])
        let client = try fleet.client {
            $0.onEvent = { event in events.update { $0.append(event.kind) } }
            ($0.updates.interval, $0.updates.firstRetry) = (.seconds(86_400), .seconds(3600))
        }
        let refusal = try await client.expectRefuses(fleet.server, .expired)
        #expect(
            refusal.reason.contains("clock") && refusal.clockIsBefore != nil && events.current.contains(.clockBehind))
        #expect(client.policy.serial == 1)
        fleet.stage.advanceClock(by: 50 * 365 * 86_400)
        #expect(await events.wait(timeLimit: .seconds(30)) { $0.contains(.updateTaken) })
        try await client.expectReaches(fleet.server)
    }
}
