import Foundation
import Pinlatch
import PinlatchTesting

/// The servers of the traffic trial, and the upheavals that they and the client's policy go through.
actor Fleet {
    private struct Member {
        let server: TestServer
        let isRogue: Bool
    }

    private let site: Site
    private let client: PinnedClient
    private let tally: Tally
    private var identity: TestIdentity
    /// The one before the last rotation. Its certificate is still good, and only the pins have moved on.
    private var retired: TestIdentity
    private var members: [Slot: Member] = [:]
    private var stopped: [Member] = []

    init(site: Site, client: PinnedClient, tally: Tally) throws {
        (self.site, self.client, self.tally) = (site, client, tally)
        identity = site.identity
        retired = try site.issuer.issue(for: Site.host)
    }

    func start() throws {
        for slot in Slot.all { try restart(slot) }
    }

    /// The upheavals take turns, so that a short run has each of them.
    func disturb(turn: Int, dice: SeededDice) throws {
        var dice: SeededDice = dice
        switch turn % 5 {
        case 0:
            try pin([identity.key, TestKey()])
        case 1:
            try rotateKey()
        case 2:
            for slot in Slot.contested { try restart(slot) }
            tally.count("upheaval: change of hands")
        case 3:
            try restart(Slot.honest[dice.number(in: Slot.honest.indices)])
            tally.count("upheaval: server kill")
        default:
            members[Slot.honest[dice.number(in: Slot.honest.indices)]]?.server.closeConnections()
            tally.count("upheaval: connections closed")
        }
    }

    /// Stops every server, checks the rogues' records, and drops all records and pooled connections.
    func stopAndAudit() async throws {
        for slot in Slot.all { stop(slot) }
        for member in stopped {
            try await member.server.waitUntilIdle()
            guard member.isRogue else { continue }
            let received: Int = member.server.receivedByteCount
            try require(received == 0, "the rogue server on port \(member.server.port) received \(received) bytes")
            tally.count("connections to rogue servers", times: member.server.connectionCount)
        }
        stopped = []
        try pin([identity.key])
    }

    private func pin(_ keys: [TestKey]) throws {
        try client.replacePolicy(Site.policy(pinning: keys.map(\.hash)))
        tally.count("upheaval: policy swap")
    }

    /// As an operator does it, so no honest server may be refused. The old key goes straight to a rogue.
    private func rotateKey() throws {
        let next: TestIdentity = try site.issuer.issue(for: Site.host)
        try pin([identity.key, next.key])
        for member in members.values where !member.isRogue { try member.server.replaceIdentity(next) }
        try pin([next.key])
        (retired, identity) = (identity, next)
        for slot in Slot.rogue { try restart(slot) }
        tally.count("upheaval: key rotation")
    }

    private func stop(_ slot: Slot) {
        guard let member = members.removeValue(forKey: slot) else { return }
        member.server.stop()
        stopped.append(member)
    }

    private func restart(_ slot: Slot) throws {
        let disguise: Slot.Disguise? =
            switch slot.role {
            case .honest: nil
            case .contested: members[slot]?.isRogue == false ? .anotherKey : nil
            case .rogue(let disguise): disguise
            }
        stop(slot)
        let server = try TestServer(
            identity: disguise.map(forge) ?? identity, allowsHTTP2: slot.allowsHTTP2, address: site.address,
            port: slot.port
        ) { [tally] request in
            guard disguise == nil else { fail("the rogue server on port \(slot.port) received \(request.path)") }
            return tally.answer(request)
        }
        members[slot] = Member(server: server, isRogue: disguise != nil)
    }

    private func forge(_ disguise: Slot.Disguise) throws -> TestIdentity {
        switch disguise {
        case .anotherKey: try site.issuer.issue(for: Site.host)
        case .retiredKey: retired
        case .appendedCertificate: try site.issuer.issue(for: Site.host).sending(identity.chain)
        case .untrustedIssuer: try TestAuthority().issue(for: Site.host, key: identity.key)
        case .anotherHost: try site.issuer.issue(for: "other.example.net", key: identity.key)
        case .expired: try site.issuer.issue(for: Site.host, key: identity.key, validity: .expired)
        }
    }
}
