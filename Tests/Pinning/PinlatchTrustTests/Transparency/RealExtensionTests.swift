import Foundation
import PinlatchOpenSSL
import PinlatchTestSupport
import PinlatchTrust
import Testing

/// Two SCTs that a Google server sent in the TLS extension. Their leaf comes with no chain, so they are judged alone.
@Suite(.enabled(if: Locations.usesCorpora)) struct RealExtensionTests {
    private struct Record: Decodable {
        struct Timestamp: Decodable {
            let sctBase64: Data
            let logId: Data
            let log: String
            let logKey: Data
        }

        let leafFile: String
        let scts: [Timestamp]
    }

    private let leaf: X509Certificate
    private let timestamps: [Data]
    private let logs: TransparencyLogList

    init() throws {
        let record: Record = try RealChain.decode("external-scts/case.json")
        leaf = try X509Certificate(contentsOf: RealChain.folder.appending(path: "external-scts/\(record.leafFile)"))
        timestamps = record.scts.map(\.sctBase64)
        logs = TransparencyLogList(
            timestamp: nil,
            logs: record.scts.map {
                TransparencyLog(
                    id: $0.logId, key: $0.logKey, name: $0.log, operatorName: $0.log, state: .usable, stateSince: nil)
            })
    }

    private func audit(_ list: Data) throws -> TransparencyAudit {
        try TransparencyAudit(leaf, issuer: leaf, sctList: list, logs: logs, at: leaf.notAfter)
    }

    @Test func bothVerify() throws {
        let audit: TransparencyAudit = try audit(Data(listing: timestamps))
        #expect(audit.standings == [.current, .current] && audit.faults == [] && audit.meetsPolicy)
    }

    @Test func theSameLogTwiceCountsOnce() throws {
        let audit: TransparencyAudit = try audit(Data(listing: [timestamps[0], timestamps[0]]))
        #expect(audit.standings == [.current, .current] && audit.inHandshake.logs == 1 && !audit.meetsPolicy)
    }

    @Test func everyTruncationOfTheListIsUnreadable() throws {
        let list = Data(listing: timestamps)
        for length in 0..<list.count {
            let audit: TransparencyAudit = try audit(list.prefix(length))
            #expect(audit.faults == ["TLS extension: unreadable, the list is cut short"] && !audit.meetsPolicy)
        }
    }

    @Test func everyTruncationOfOneTimestampCostsOnlyThatOne() throws {
        for length in 0..<timestamps[0].count {
            let audit: TransparencyAudit = try audit(Data(listing: [timestamps[0].prefix(length), timestamps[1]]))
            #expect(audit.faults.count == 1 && audit.faults.allSatisfy { $0.hasSuffix("is cut short") })
            #expect(audit.standings == [.current] && !audit.meetsPolicy)
        }
    }

    @Test func noByteOfTheListCanChange() throws {
        let list = Data(listing: timestamps)
        for offset in list.indices { #expect(try !audit(list.flippingBit(at: offset)).meetsPolicy, "\(offset)") }
    }

    @Test func bytesLeftOverAreAFault() throws {
        #expect(
            try audit(Data(listing: timestamps) + [0]).faults == [
                "TLS extension: unreadable, other bytes follow the list"
            ])
        #expect(
            try audit(Data(listing: [timestamps[0] + [0]])).faults == [
                "TLS extension: SCT 1 is skipped, other bytes follow its signature"
            ])
        #expect(try audit(Data(listing: [])).faults == ["TLS extension: unreadable, the list is empty"])
    }

    @Test func anUnknownVersionIsSkipped() throws {
        let audit: TransparencyAudit = try audit(Data(listing: [Data([1, 2, 3])] + timestamps))
        #expect(audit.faults == ["TLS extension: SCT 1 is skipped, its version, v2, is unknown"] && audit.meetsPolicy)
    }

    @Test(arguments: [31, 32]) func onlyTheFirst32AreRead(copies: Int) throws {
        let audit: TransparencyAudit = try audit(
            Data(listing: Array(repeating: timestamps[0], count: copies) + [timestamps[1]]))
        #expect(audit.findings.count == 32 && audit.meetsPolicy == (copies == 31))
        #expect(audit.faults == (copies == 31 ? [] : ["TLS extension: 1 more skipped, past the limit of 32"]))
    }

    @Test func theLargestTimeIsShownWithoutOverflow() throws {
        var timestamp: Data = timestamps[0]
        timestamp.replaceSubrange(33..<41, with: Data(repeating: 0xFF, count: 8))
        let lines: [String] = try audit(Data(listing: [timestamp])).evidence.flatMap(\.lines)
        #expect(lines.contains { $0.hasSuffix("after the year 9999: does not count, the signature does not verify") })
    }
}
