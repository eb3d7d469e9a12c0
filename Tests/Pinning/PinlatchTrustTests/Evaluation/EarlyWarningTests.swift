import Foundation
import PinlatchSupport
import PinlatchTesting
import PinlatchTrust
import Testing

@Suite struct EarlyWarningTests {
    private let root: TestAuthority
    private let leaf: TestIdentity
    private let now: Date = .init(timeIntervalSince1970: Date().timeIntervalSince1970.rounded())
    private let month: TimeInterval = 30 * 86_400

    init() throws {
        root = try TestAuthority(name: "Root")
        leaf = try root.issue(for: api)
    }

    private func judge(_ rules: DomainPolicy, at date: Date) throws -> (verdict: Verdict?, events: [TrustEvent]) {
        let events = Locked<[TrustEvent]>([])
        let evaluator = TrustEvaluator(
            policy: try TransportPolicy(domains: [api: rules]), roots: TrustRoots([root.certificate]),
            onEvent: { event in events.withLock { $0.append(event) } })
        return (try? evaluator.evaluate(leaf.chain, for: HostName(api), at: date), events.current)
    }

    @Test(arguments: ["pins", "anchors"])
    func theWarningStartsThirtyDaysBeforeTheEnd(subject: String) throws {
        let start = now + 60
        let window = ValidityWindow(notAfter: start + month)
        let rules =
            subject == "pins"
            ? DomainPolicy(pins: [Pin(key: leaf.key.hash, window: window)])
            : DomainPolicy(anchors: [Anchor(root.certificate, window: window)])
        let (before, within) = (try judge(rules, at: start - 1), try judge(rules, at: start))
        #expect(before.events.map(\.kind) == [.accepted])
        #expect(before.verdict?.validity.upperBound == start)
        #expect(within.events.map(\.kind) == [.pinsEnding, .accepted])
        #expect(within.verdict?.validity.lowerBound == start)
        #expect(
            within.events.first?.message.hasPrefix(
                "the \(subject) of \(api) end at \((start + month).timestamp), and it is refused") == true)
        #expect(try !judge(rules, at: start + month).events.contains { $0.kind == .pinsEnding })
    }

    @Test func aSetWithAPinThatGoesOnIsNotEnding() throws {
        let pins = [Pin(key: leaf.key.hash, window: ValidityWindow(notAfter: now + 60)), Pin(key: try TestKey().hash)]
        #expect(try judge(DomainPolicy(pins: pins), at: now).events.map(\.kind) == [.accepted])
    }

    @Test(arguments: [
        ("leaf", false), ("leaf spare", false), ("leaf root", false), ("root leaf spare", false),
        ("spare leaf", true), ("spare root", true), ("spare leaf spare", true),
        ("ended leaf spare", false), ("ended leaf future", false), ("future leaf", false),
        ("ended leaf", true), ("ended leaf root", true), ("ended spare leaf", true),
    ])
    func aBackupIsToldByTheOrderOfTheList(list: String, isBackup: Bool) throws {
        let pins: [Pin] = try list.split(separator: " ").map { word in
            switch word {
            case "leaf": Pin(key: leaf.key.hash)
            case "root": Pin(key: root.key.hash)
            case "ended": Pin(key: try TestKey().hash, window: ValidityWindow(notAfter: now - 60))
            case "future": Pin(key: try TestKey().hash, window: ValidityWindow(notBefore: now + 60))
            default: Pin(key: try TestKey().hash)
            }
        }
        let kinds = try judge(DomainPolicy(pins: pins), at: now).events.map(\.kind)
        #expect(kinds == (isBackup ? [.backupPinInUse, .accepted] : [.accepted]))
    }

    @Test func aReportOnlyFailureIsNoBackup() throws {
        let rules = DomainPolicy(
            pins: [Pin(key: try TestKey().hash), Pin(key: try TestKey().hash)], isReportOnly: true)
        #expect(try judge(rules, at: now).events.map(\.kind) == [.reportOnlyFailure, .accepted])
    }
}
