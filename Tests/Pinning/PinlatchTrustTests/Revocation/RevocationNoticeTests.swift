import Foundation
import PinlatchSupport
import PinlatchTesting
import PinlatchTrust
import Testing

struct RevocationNoticeTests {
    /// Each list is given by its first and last day, counted from now.
    @Test(
        arguments: [
            ([-1.0...6], false), ([-6...1], true), ([-0.5...0.5], false), ([-300...31], false), ([-300...29], true),
            ([-6...1, -1...6], false), ([-6...1, 0.5...7], false), ([-6...1, 2...9], true),
            ([-20...(-9), -1...6], false),
        ] as [([ClosedRange<Double>], Bool)])
    func anEventAndLintGiveNotice(spans: [ClosedRange<Double>], isDue: Bool) throws {
        let bench = try RevocationBench()
        let plist = try policy(
            spans.map {
                try bench.issuer.revocationList(
                    thisUpdate: bench.hours(24 * $0.lowerBound), nextUpdate: bench.hours(24 * $0.upperBound))
            })
        let kinds = Locked<[TrustEvent.Kind]>([])
        let evaluator = TrustEvaluator(
            policy: try TransportPolicy(plist: plist), roots: TrustRoots([bench.root.certificate]),
            onEvent: { event in kinds.withLock { $0.append(event.kind) } })
        #expect(try evaluator.refusal(of: bench.server.chain, at: bench.now) == nil)
        #expect(kinds.current == (isDue ? [.revocationListEnding, .accepted] : [.accepted]))
        let findings = PolicyLint(plist: plist, at: bench.now).findings
        #expect(findings.map { $0.message.contains("CN=Issuer goes stale at") } == (isDue ? [true] : []))
    }

    @Test func lintNamesAStaleListBesideAnotherAuthoritysFreshOne() throws {
        let bench = try RevocationBench()
        let plist = try policy([bench.root.revocationList(nextUpdate: bench.now), bench.issuer.revocationList()])
        let findings = PolicyLint(plist: plist, at: bench.now).findings
        #expect(findings.map { $0.message.contains("CN=Root is stale since") } == [true])
        #expect(findings.first?.keyPath == "Pinlatch > Domains > \(api)")
    }

    private func policy(_ lists: [TestRevocationList]) -> Data {
        let items = lists.map { "<data>\($0.der.base64EncodedString())</data>" }.joined()
        let body = [api, "Domains", "Pinlatch"].reduce("<key>RevocationLists</key><array>\(items)</array>") {
            "<key>\($1)</key><dict>\($0)</dict>"
        }
        return Data("<plist><dict>\(body)</dict></plist>".utf8)
    }
}
