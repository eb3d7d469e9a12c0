import Foundation
import PinlatchSupport
import PinlatchTestSupport
import PinlatchTrust
import Testing

@Suite(.enabled(if: Locations.usesCorpora)) struct RealChainTests {
    /// Has two embedded SCTs, of two operators, and needs both.
    private static let site: String = "limbo-cloudflare.com"

    @Test func everyChainGetsItsRecordedPinsAndVerdict() throws {
        let chains: [RealChain] = try RealChain.all()
        #expect(chains.count == 127)
        for chain in chains {
            #expect(try chain.path().map(\.keyHash) == chain.spkiSha256.map { try SPKIHash($0) }, "\(chain.id)")
            #expect(try chain.refusal()?.code == (chain.chromePolicyMet ? nil : .transparency), "\(chain.id)")
        }
    }

    @Test func everyTimestampGetsItsRecordedStatus() throws {
        var seen: Int = 0
        for chain in try RealChain.all() {
            let audit: TransparencyAudit = try chain.audit()
            let name: Comment = "\(chain.id)"
            #expect(audit.faults == [] && audit.findings.count == chain.scts.count, name)
            #expect(audit.embedded.logsNeeded == chain.sctsRequired, name)
            #expect(audit.embedded.logs == chain.verifiedScts, name)
            #expect(audit.embedded.operators == chain.distinctOperators, name)
            for (found, recorded) in zip(audit.findings, chain.scts) {
                let valid: TimestampFinding.Standing = recorded.state == "retired" ? .beforeRetirement : .current
                #expect(found.standing == ["valid": valid, "unknown-log": .unknownLog][recorded.status], name)
                #expect(found.timestamp.logID == recorded.logId, name)
                #expect(found.timestamp.milliseconds == recorded.timestampMs, name)
                #expect(found.timestamp.extensions.hex == recorded.extensionsHex, name)
                #expect(found.timestamp.leafIndex == recorded.leafIndex, name)
                #expect(found.log?.name == recorded.log && found.operatorName == recorded.operator, name)
                seen += 1
            }
        }
        #expect(seen == 423)
    }

    @Test func aChangedBitVoidsTheTimestampsThatCoverIt() throws {
        let chain = try RealChain.named(Self.site)
        let der: Data = try chain.certificates()[0].der
        #expect(try chain.audit().meetsPolicy)

        let inTime: Int = try #require(der.firstRange(of: chain.scts[0].logId)).upperBound + 7
        let retimed: TransparencyAudit = try chain.audit(leaf: X509Certificate(der: der.flippingBit(at: inTime)))
        #expect(retimed.standings == [.badSignature, .current] && !retimed.meetsPolicy)

        let inName: Int = try #require(der.firstRange(of: Data(chain.host.utf8))).lowerBound
        let renamed: TransparencyAudit = try chain.audit(leaf: X509Certificate(der: der.flippingBit(at: inName)))
        #expect(renamed.standings == [.badSignature, .badSignature] && !renamed.meetsPolicy)
    }

    @Test func aWrongIssuerVoidsEveryTimestamp() throws {
        let chain = try RealChain.named(Self.site)
        let path: [X509Certificate] = try chain.path()
        #expect(try chain.audit(issuer: path[1]).meetsPolicy)
        let audit: TransparencyAudit = try chain.audit(issuer: path[2])
        #expect(audit.standings == [.badSignature, .badSignature] && !audit.meetsPolicy)
    }

    @Test func oneOperatorIsNotEnough() throws {
        let chain = try RealChain.named(Self.site)
        let merged: TransparencyLogList = try chain.logs().changing(chain.scts[0].logId, operatorName: "Google")
        expectTransparencyRefusal(try chain.refusal(by: merged), saying: "2 logs (has 2), 2 operators (has 1)")
        #expect(try chain.refusal() == nil)
    }

    @Test(arguments: [(1.0, true), (-1, false)])
    func aLogIsCreditedToItsOperatorAtTheTime(saleAfter delay: TimeInterval, passes: Bool) throws {
        let chain = try RealChain.named(Self.site)
        let sold: TransparencyLogList = try chain.logs().changing(
            chain.scts[0].logId, operatorName: "Google",
            previous: [.init(name: "Seller", endTime: time(of: chain.scts[0]) + delay)])
        let refusal: Refusal? = try chain.refusal(by: sold)
        if passes { #expect(refusal == nil) } else { expectTransparencyRefusal(refusal, saying: "operators (has 1)") }
    }

    @Test func aTimestampCountsFromItsOwnTimeOn() throws {
        let chain = try RealChain.named(Self.site)
        let last: Date = try #require(chain.scts.map(time).max())
        expectTransparencyRefusal(
            try chain.refusal(at: last - 0.001), saying: "does not count, its time is in the future", "Check the clock")
        let verdict: Verdict = try chain.evaluator(.requiringTransparency(of: chain.host, by: chain.logs()))
            .evaluate(chain.certificates(), for: HostName(chain.host), at: last)
        #expect(verdict.validity.lowerBound == last)
    }

    @Test func aRetiredLogCountsOnlyForWhatItSignedBefore() throws {
        let chain = try RealChain.named(Self.site)
        func retiring(at date: Date?) throws -> TransparencyLogList {
            try chain.logs().changing(chain.scts[0].logId, state: (.retired, date))
        }
        let signed: Date = time(of: chain.scts[0])
        #expect(try chain.refusal(by: retiring(at: signed + 0.001)) == nil)
        expectTransparencyRefusal(
            try chain.refusal(by: retiring(at: signed)), saying: "does not count, the log had retired at", "(has 1)")
        expectTransparencyRefusal(try chain.refusal(by: retiring(at: nil)), saying: "not count, the log is retired")

        let both: TransparencyLogList = try retiring(at: signed + 60)
            .changing(chain.scts[1].logId, state: (.retired, signed + 60))
        expectTransparencyRefusal(try chain.refusal(by: both), saying: "1 log that is not retired (has 0)")
    }

    @Test func aRefusalAccountsForEachTimestamp() throws {
        let chain = try RealChain.named("limbo-amazon.com")
        let list: TransparencyLogList = try chain.logs().changing(chain.scts[0].logId, state: (.rejected, nil))
        expectTransparencyRefusal(
            try chain.refusal(by: list),
            saying:
                "embedded: Cloudflare 'Nimbus2027' (Cloudflare), 2026-02-02T05:28:59Z: does not count, the log is rej",
            "embedded: Sectigo 'Tiger2027h1' (Sectigo), 2026-02-02T05:28:59Z: counts, the log is usable",
            ", leaf index \(0x0233_dfcf): counts", "over 180 days: 3 logs (has 2)", "required by")
    }

    private func time(of timestamp: RealChain.Timestamp) -> Date {
        Date(timeIntervalSince1970: Double(timestamp.timestampMs) / 1000)
    }
}
