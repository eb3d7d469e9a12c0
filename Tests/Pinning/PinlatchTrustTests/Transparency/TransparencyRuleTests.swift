import Foundation
import PinlatchTesting
import PinlatchTrust
import Testing

struct TransparencyRuleTests {
    enum Route: String, CaseIterable {
        case embedded = "embedded"
        case tlsExtension = "TLS extension"
        case staple = "OCSP staple"
    }

    private let root: TestAuthority
    private let first: TestLog
    private let second: TestLog
    private let quarter: TestValidity = .days(from: -1, to: 89)

    init() throws {
        root = try TestAuthority()
        first = try TestLog(name: "First")
        second = try TestLog(name: "Second")
    }

    private func server(logged logs: [TestLog], by route: Route = .embedded) throws -> TestIdentity {
        let leaf: TestIdentity = try root.issue(for: api, validity: quarter, loggedIn: route == .embedded ? logs : [])
        return switch route {
        case .embedded: leaf
        case .tlsExtension: try leaf.sendingSCTs(from: logs)
        case .staple:
            leaf.stapling(try root.staple(for: leaf.certificate, scts: logs.map { try $0.sct(for: leaf.certificate) }))
        }
    }

    private func judge(_ server: TestIdentity, by policy: TransportPolicy, at now: Date = Date()) throws -> Verdict {
        try TrustEvaluator(policy: policy, roots: TrustRoots([root.certificate]))
            .evaluate(server.chain, for: HostName(api), evidence: server.evidence, at: now)
    }

    private func refusal(of server: TestIdentity, by policy: TransportPolicy) throws -> Refusal? {
        do { _ = try judge(server, by: policy) } catch let refusal as Refusal { return refusal }
        return nil
    }

    private func refusal(of server: TestIdentity, listing logs: [TestLog]? = nil) throws -> Refusal? {
        try refusal(of: server, by: .requiringTransparency(by: TestLogList(logs ?? [first, second]).list))
    }

    @Test(arguments: Route.allCases) func eachRouteNeedsTwoGoodTimestamps(route: Route) throws {
        func refusal(_ logs: TestLog...) throws -> Refusal? { try self.refusal(of: server(logged: logs, by: route)) }
        var impostor: TestLog = second
        impostor.key = try TestKey()
        let flipped: TestLog = second.altering { $0 = $0.flippingBit(at: $0.count - 1) }

        #expect(try refusal(first, second) == nil)
        expectTransparencyRefusal(try self.refusal(of: server(logged: [])), saying: "none came")
        expectTransparencyRefusal(try refusal(first), saying: "\(route.rawValue): First (", "2 logs (has 1)")
        expectTransparencyRefusal(try refusal(first, first), saying: "2 logs (has 1)")
        expectTransparencyRefusal(try refusal(first, TestLog()), saying: "the log is not in the list", "newer LogList")
        expectTransparencyRefusal(try refusal(first, impostor), saying: "the signature does not verify")
        expectTransparencyRefusal(try refusal(first, flipped), saying: "the signature does not verify")
        expectTransparencyRefusal(try refusal(first, second.signing(at: Date() + 3600)), saying: "in the future")
        expectTransparencyRefusal(
            try refusal(first, second.signing(at: Date(timeIntervalSince1970: 1.8e16))), saying: "in the future")
    }

    @Test(arguments: Route.allCases) func twoLogsOfOneOperatorAreRefused(route: Route) throws {
        let sibling = try TestLog(operatorName: first.operatorName)
        let all: [TestLog] = [first, sibling, second]
        expectTransparencyRefusal(
            try refusal(of: server(logged: [first, sibling], by: route), listing: all),
            saying: "2 logs (has 2), 2 operators (has 1)")
        #expect(try refusal(of: server(logged: all, by: route), listing: all) == nil)
    }

    @Test(arguments: Route.allCases, ["qualified", "usable", "readonly", "retired", "pending", "rejected", "new", nil])
    func theLogsStateDecides(route: Route, state: String?) throws {
        let log = try TestLog(state: state.map(TransparencyLog.State.init), stateSince: Date() - 60)
        let refusal: Refusal? = try refusal(of: server(logged: [first, log], by: route), listing: [first, log])
        if ["qualified", "usable", "readonly"].contains(state) || (state == "retired" && route == .embedded) {
            #expect(refusal == nil)
        } else {
            expectTransparencyRefusal(refusal, saying: "not count, the log " + (state.map { "is \($0)" } ?? "has no"))
        }
    }

    @Test(arguments: Route.allCases, [(0.0, 1.0, true), (-9, 1, true), (-9, 0, false), (1, 9, false)])
    func aLogCountsOnlyWithinItsInterval(route: Route, interval: (start: Double, end: Double, counts: Bool)) throws {
        let server = try server(logged: [first, second], by: route)
        var shard = second
        shard.temporalInterval =
            server.certificate.notAfter + interval.start..<server.certificate.notAfter + interval.end
        let refusal = try refusal(of: server, listing: [first, shard])
        if interval.counts {
            #expect(refusal == nil)
        } else {
            expectTransparencyRefusal(refusal, saying: "outside the log's temporal_interval")
        }
    }

    @Test(arguments: Route.allCases) func aReadOnlyLogCountsOnlyForWhatItSignedBefore(route: Route) throws {
        let closing = Date(timeIntervalSince1970: Date().timeIntervalSince1970.rounded() - 600)
        let log = try TestLog(state: .readOnly, stateSince: closing)
        func refusal(at time: Date) throws -> Refusal? {
            try self.refusal(of: server(logged: [first, log.signing(at: time)], by: route), listing: [first, log])
        }
        #expect(try refusal(at: closing - 1) == nil)
        expectTransparencyRefusal(try refusal(at: closing), saying: "had become read-only")
    }

    @Test(arguments: StaleLogList.allCases) func aListFromTheFutureIsNotFreshAndNotSkipped(mode: StaleLogList) throws {
        func policy(daysAhead days: Double) throws -> TransportPolicy {
            let list = try TestLogList([first, second], timestamp: Date() + days * 86_400).list
            return try .requiringTransparency(by: list, whenStale: mode)
        }
        let logged = try server(logged: [first, second])
        #expect(try refusal(of: logged, by: policy(daysAhead: 0.9)) == nil)
        expectTransparencyRefusal(
            try refusal(of: server(logged: []), by: policy(daysAhead: 2)), saying: "in the future")
        let early = try refusal(of: logged, by: policy(daysAhead: 2))
        #expect(early?.reason.contains("can't be judged") == (mode == .refuse ? true : nil))
    }

    @Test(arguments: [(0.0, 2), (1, 3)]) func aLifetimeOver180DaysNeedsAThirdLog(extra: Double, needed: Int) throws {
        let start = Date(timeIntervalSince1970: Date().timeIntervalSince1970.rounded() - 86_400)
        let validity = TestValidity(notBefore: start, notAfter: start + 180 * 86_400 + extra)
        let logs: [TestLog] = [first, second, try TestLog()]
        func issue(_ count: Int) throws -> TestIdentity {
            try root.issue(for: api, validity: validity, loggedIn: Array(logs.prefix(count)))
        }
        #expect(try refusal(of: issue(needed), listing: logs) == nil)
        #expect(try refusal(of: issue(0).sendingSCTs(from: [first, second])) == nil)
        expectTransparencyRefusal(
            try refusal(of: issue(needed - 1), listing: logs), saying: "180 days: \(needed) logs (has \(needed - 1))")
    }

    @Test func theExtensionAddsUpWithAStapleButNotWithTheCertificate() throws {
        #expect(try refusal(of: server(logged: [first], by: .staple).sendingSCTs(from: [second])) == nil)
        expectTransparencyRefusal(
            try refusal(of: server(logged: [first]).sendingSCTs(from: [second])), saying: "days: 2 logs (has 1)",
            "staple: 2 logs (has 1)")
    }

    @Test func timestampsOfAnotherCertificateDoNotCount() throws {
        var thief: TestIdentity = try server(logged: [])
        thief.sctList = try server(logged: [first, second], by: .tlsExtension).sctList
        thief.staple = try server(logged: [first, second], by: .staple).staple
        expectTransparencyRefusal(
            try refusal(of: thief), saying: "the signature does not verify", "the staple is about another certificate")
    }

    @Test func aMalformedRouteIsReportedAndVoidsNoOther() throws {
        func garbled(_ logs: [TestLog]) throws -> TestIdentity {
            var server: TestIdentity = try server(logged: logs).stapling(Data([0x30, 0x03]))
            server.sctList = Data([0, 9, 1])
            return server
        }
        #expect(try refusal(of: garbled([first, second])) == nil)
        expectTransparencyRefusal(
            try refusal(of: garbled([first])), saying: "TLS extension: unreadable, the list is cut short",
            "OCSP staple: unreadable, can't read the OCSP response")
    }

    @Test(arguments: [("04:03:00:09:01", "is cut short"), ("05:00", "is not in one OCTET STRING")])
    func aMalformedEmbeddedListVoidsNoOtherRoute(value: String, fault: String) throws {
        let leaf: TestIdentity = try root.issue(for: api) { $0.extensions["ct_precert_scts"] = "DER:" + value }
        expectTransparencyRefusal(try refusal(of: leaf), saying: "embedded: unreadable, the list \(fault)")
        #expect(try refusal(of: leaf.sendingSCTs(from: [first, second])) == nil)
    }

    @Test(arguments: Route.allCases) func rsaAndStaticLogsCount(route: Route) throws {
        let rsa = try TestLog(key: TestKey(.rsa(bits: 2048)))
        let tiled = try TestLog(leafIndex: 512)
        func refusal(_ logs: TestLog...) throws -> Refusal? {
            try self.refusal(of: server(logged: logs, by: route), listing: [rsa, tiled])
        }
        #expect(try refusal(rsa, tiled) == nil)
        // Byte 50 ends the leaf index. Where there are no extensions, byte 44 names the signature's scheme.
        expectTransparencyRefusal(
            try refusal(rsa, tiled.altering { $0 = $0.flippingBit(at: 50) }),
            saying: "leaf index 513: does not count, the signature does not verify")
        expectTransparencyRefusal(try refusal(rsa.altering { $0[44] = 3 }, tiled), saying: "does not verify")
    }

    /// A log's ID is outside what it signs, so a test key can stand in for a mimic's.
    @Test(arguments: [
        ("9EGV1vAOLbVUNcrdV3iS5T4VrUFwWPh44U/2uRh0FYk=", true), ("si9+3rWvav5QPeBAgbLXTBJThJL+3yyypSZQPO9TztI=", true),
        ("AAAA3rWvav5QPeBAgbLXTBJThJL+3yyypSZQPO9TztI=", false),
    ])
    func aMimicNeverCounts(id: String, isMimic: Bool) throws {
        let id: Data = try #require(Data(base64Encoded: id))
        let listed = TransparencyLog(
            id: id, key: second.publicKey, name: "Mimic", operatorName: "Other", state: .usable, stateSince: nil)
        let list = try TransparencyLogList(
            timestamp: Date(), logs: TestLogList([first]).list.logs + [listed])
        let refusal: Refusal? = try refusal(
            of: server(logged: [first, second.altering { $0.replaceSubrange(1..<33, with: id) }]),
            by: .requiringTransparency(by: list))
        if isMimic { expectTransparencyRefusal(refusal, saying: "is a mimic") } else { #expect(refusal == nil) }
    }

    @Test func aLeafThatIsItsOwnAnchorIsRefused() throws {
        let server: TestIdentity = try server(logged: [first, second], by: .tlsExtension)
        func anchored(at anchor: X509Certificate) throws -> TransportPolicy {
            try TransportPolicy(
                domains: [api: DomainPolicy(anchors: [Anchor(anchor)], requiresCertificateTransparency: true)],
                certificateTransparency: CertificateTransparency(logList: TestLogList([first, second]).list))
        }
        expectTransparencyRefusal(try refusal(of: server, by: anchored(at: server.certificate)), saying: "own anchor")
        #expect(try refusal(of: server, by: anchored(at: root.certificate)) == nil)
    }

    @Test(arguments: StaleLogList.allCases, [69.0, 71, nil])
    func aStaleListIsEnforcedSkippedOrRefused(whenStale: StaleLogList, age: Double?) throws {
        let list = try TestLogList([first, second], timestamp: age.map { Date() - $0 * 86_400 })
        let policy: TransportPolicy = try .requiringTransparency(by: list.list, whenStale: whenStale)
        let logged: Refusal? = try refusal(of: server(logged: [first, second]), by: policy)
        let unlogged: Refusal? = try refusal(of: server(logged: []), by: policy)
        let advice: String = age == nil ? "set LogListDate" : "Give the app a current LogList"
        switch age == 69 ? nil : whenStale {
        case nil:
            #expect(logged == nil)
            expectTransparencyRefusal(unlogged, saying: "needs a certificate that was logged")
        case .skip where age != nil: #expect(logged == nil && unlogged == nil)
        case .enforce, .skip:
            #expect(logged == nil)
            expectTransparencyRefusal(unlogged, saying: "none came", advice)
        case .refuse: expectTransparencyRefusal(logged, saying: "WhenStale is refuse", advice)
        }
    }

    @Test func aVerdictEndsWhenTheListGoesStale() throws {
        let policy: TransportPolicy = try .requiringTransparency(
            by: TestLogList([first, second]).list, whenStale: .refuse)
        let server: TestIdentity = try server(logged: [first, second])
        let end: Date = try judge(server, by: policy).validity.upperBound
        #expect(try judge(server, by: policy, at: end - 0.001).validity.upperBound == end)
        expectTransparencyRefusal(
            #expect(throws: Refusal.self) { try judge(server, by: policy, at: end) }, saying: "has been stale since")
    }

    @Test func reportOnlyLetsAFailureThrough() throws {
        let policy = try TransportPolicy(
            domains: [api: DomainPolicy(isReportOnly: true, requiresCertificateTransparency: true)],
            certificateTransparency: CertificateTransparency(logList: TestLogList([first, second]).list))
        #expect(try judge(server(logged: [first]), by: policy).reportOnlyFailures.map(\.code) == [.transparency])
        #expect(try judge(server(logged: [first, second]), by: policy).reportOnlyFailures.isEmpty)
    }
}
