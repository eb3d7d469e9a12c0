import Foundation
import Pinlatch
import PinlatchTestSupport
import PinlatchTesting
import Testing

@Suite struct StoredUpdateTests {
    private let fleet: Fleet

    init() async throws {
        fleet = try Fleet()
        fleet.serve(try fleet.update(serial: 5))
        try await fleet.client().refreshPolicy()
    }

    @Test func theHigherOfTheBundledAndTheStoredSerialWins() async throws {
        #expect(try [4, 5, 6].map { try fleet.client(serial: $0).policy.serial } == [5, 5, 6])
        try await fleet.client(serial: 4).expectReaches(fleet.server)
        try await fleet.client(serial: 5).expectRefuses(fleet.server, .pinMismatch)
        #expect(!fleet.updateEvents.contains(.updateRejected))
    }

    @Test func theETagOutlivesARestartButNotThreeDays() async throws {
        #expect(try await !fleet.client().refreshPolicy().isNew)
        fleet.stage.advanceClock(by: 4 * 86_400)
        for _ in 1...2 { try await fleet.client().refreshPolicy() }
        #expect(fleet.checks.map { $0.header("If-None-Match") != nil } == [false, true, false, true])
    }

    @Test func aCopyThatIsLostWhileTheAppRunsIsWrittenAgain() async throws {
        let client = try fleet.client()
        try FileManager.default.removeItem(at: fleet.storedFile)
        try await client.refreshPolicy()
        #expect(try fleet.client().policy.serial == 5)
    }

    @Test func anExpiredCopyStaysInForceWithAnEvent() async throws {
        fleet.stage.advanceClock(by: 31 * 86_400)
        try await fleet.client().expectReaches(fleet.server)
        #expect(fleet.updateEvents.last == .updateExpired)
    }

    @Test func aDamagedCopyStopsRequestsUntilItIsReplaced() async throws {
        let whole = try Data(contentsOf: fleet.storedFile)
        var flipped = whole
        flipped[whole.count / 2] ^= 1
        for damaged in [Data(), whole.prefix(10), whole.dropLast(30), flipped] {
            try damaged.write(to: fleet.storedFile)
            let client = try fleet.client()
            #expect(client.policy.serial == 1 && fleet.updateEvents.last == .updateRejected)
            try await expectNoRequestsUntilACheck(from: client)
            #expect(try fleet.client().policy.serial == 5)
        }
    }

    @Test func aLaterFormatIsLeftAlone() async throws {
        let later = Data("pinlatch-update 2\nanything".utf8)
        try later.write(to: fleet.storedFile)
        try await expectNoRequestsUntilACheck(from: fleet.client())
        #expect(try fleet.updateEvents.last == .updateNotStored && Data(contentsOf: fleet.storedFile) == later)
    }

    private func expectNoRequestsUntilACheck(from client: PinnedClient) async throws {
        let error = await #expect(throws: UpdateRejection.self) { try await client.get(fleet.server.url(host: other)) }
        #expect(error?.code == .unreadable)
        #expect(try await client.refreshPolicy().serial == 5)
        try await client.expectReaches(fleet.server, as: other)
    }

    @Test func aReleaseWithOtherKeysKeepsItsUpdateBesideThisOne() async throws {
        let key = try UpdateSigningKey()
        let plist = try Fleet.plist(
            pins: [TestKey().hash], serial: 1, from: fleet.server.url(host: api, path: "/update"), by: key)
        func release() throws -> PinnedClient {
            try fleet.stage.client(TransportPolicy(plist: plist)) {
                $0.updates = UpdateSettings(stateFolder: fleet.scratch.url, interval: nil)
            }
        }
        try await release().expectReaches(fleet.server, as: other)
        #expect(fleet.updateEvents.last == .updateRejected)
        fleet.serve(try fleet.update(serial: 2, by: key))
        try await release().refreshPolicy()
        #expect(try release().policy.serial == 2 && fleet.client().policy.serial == 5)
    }

    @Test func aCheckPicksUpWhatAnotherProcessStored() async throws {
        let second = try fleet.client()
        try (Data("pinlatch-update 1\n2027-01-01T00:00:00Z \n".utf8) + fleet.update(serial: 7)).write(
            to: fleet.storedFile)
        fleet.serve(try fleet.update(serial: 6))
        await #expect(throws: UpdateRejection.self) { try await second.refreshPolicy() }
        #expect(try second.policy.serial == 7 && fleet.client().policy.serial == 7)
    }

    @Test func replacingTheBundledPolicyKeepsANewerUpdate() async throws {
        let client = try fleet.client(isStoring: false)
        try await client.refreshPolicy()
        try client.replacePolicy(fleet.client(serial: 2, isStoring: false).policy)
        #expect(client.policy.serial == 5)
        try client.replacePolicy(.pinning(.stranger()))
        try await client.expectRefuses(fleet.server, .pinMismatch)
        await #expect(throws: RequestError.self) { try await client.refreshPolicy() }
    }
}

@Test(.enabled(if: Program.nginx.isUsable))
func anAppOutlivesARotationAndTheLossOfBothItsKeys() async throws {
    let (stage, site, state, key) = (try Stage(), try ScratchFolder(), try ScratchFolder(), try UpdateSigningKey())
    let identities = try (1...3).map { _ in try stage.issuer.issue(for: api) }
    let pins = identities.map(\.key.hash)
    try site.write("index.html", "ok")
    var nginx = try await Nginx(identity: identities[0], root: site.url)
    let (url, updateURL) = (try nginx.url(host: api), try nginx.url(host: api, path: "/policy.json"))
    func deploy(_ identity: TestIdentity) async throws {
        nginx.stop()
        nginx = try await Nginx(identity: identity, root: site.url, port: nginx.port)
    }
    let policy = try TransportPolicy(plist: Fleet.plist(pins: [pins[0], pins[1]], serial: 1, from: updateURL, by: key))
    func start() throws -> PinnedClient {
        try stage.client(policy) {
            $0.updates = UpdateSettings(stateFolder: state.url, interval: nil, refreshesAfterRefusal: false)
        }
    }

    let app = try start()
    #expect(try await app.get(url).tls?.chain.leaf.keyHash == pins[0])
    try await deploy(identities[1])
    #expect(try await app.get(url).tls?.chain.leaf.keyHash == pins[1])
    try await deploy(identities[2])
    try await expectRefusal(.pinMismatch) { try await app.get(url) }

    try site.write(
        "policy.json",
        key.sign(plist: Fleet.plist(pins: [pins[2], TestKey().hash], serial: 2, from: updateURL, by: key)))
    #expect(try await app.refreshPolicy().isNew)
    #expect(try await app.get(url).tls?.chain.leaf.keyHash == pins[2])
    #expect(try await !app.refreshPolicy().isNew)
    #expect(try await nginx.waitForRequests(3).map(\.status) == [200, 200, 304])

    nginx.stop()
    let restarted = try start()
    try await expectFailure(.cannotConnect) { try await restarted.refreshPolicy() }
    try FileManager.default.removeItem(at: site.url.appending(path: "policy.json"))
    try await deploy(identities[2])
    #expect(try await restarted.get(url).status == 200)
    try await deploy(identities[0])
    try await expectRefusal(.pinMismatch) { try await restarted.get(url) }
}
