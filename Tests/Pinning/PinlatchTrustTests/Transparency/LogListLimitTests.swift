import Foundation
import PinlatchTesting
import PinlatchTrust
import Testing

/// A list loads even if one of its logs can never count.
struct LogListLimitTests {
    private static let usable: String = #""state": {"usable": {}}"#

    private static func interval(_ start: Int, _ end: Int) -> String {
        #""temporal_interval": {"start_inclusive": "\#(start)-01-01T00:00:00Z", "#
            + #""end_exclusive": "\#(end)-01-01T00:00:00Z"}"#
    }

    private func list(_ entries: String...) throws -> TransparencyLogList {
        let log = try TestLog()
        let identity =
            #""log_id": "\#(log.id.base64EncodedString())", "key": "\#(log.publicKey.base64EncodedString())""#
        let logs = entries.map { "{\(identity), \($0)}" }.joined(separator: ",")
        return try TransparencyLogList(json: Data(#"{"operators": [{"name": "A", "logs": [\#(logs)]}]}"#.utf8))
    }

    private func warnings(_ list: TransparencyLogList) throws -> [String] {
        try TransportPolicy.requiringTransparency(by: list).warnings.map(\.message).filter {
            $0.contains("never count")
        }
    }

    @Test(arguments: [#""temporal_interval": 7"#, #""temporal_interval": {}"#, interval(2028, 2027)])
    func anUnreadableIntervalTakesNoCertificate(field: String) throws {
        let odd = try list("\(Self.usable), \(field)")
        #expect(odd.logs.first?.temporalInterval?.isEmpty == true)
        #expect(try warnings(odd).map { $0.contains("temporal_interval") } == [true])
        #expect(try warnings(list("\(Self.usable), \(Self.interval(2027, 2028))")).isEmpty)
    }

    @Test func aLogThatIsListedTwiceGetsWhatBothAllow() throws {
        let twice = try list(Self.interval(2026, 2028), #""mmd": 1"#, Self.interval(2027, 2029))
        #expect(try twice.logs.map(\.temporalInterval) == list(Self.interval(2027, 2028)).logs.map(\.temporalInterval))
    }

    @Test func aReadOnlyLogWithNoTimeIsWarnedOf() throws {
        #expect(try warnings(list(#""state": {"readonly": {}}"#)).map { $0.contains("read-only") } == [true])
    }

    @Test(arguments: ["9EGV1vAOLbVUNcrdV3iS5T4VrUFwWPh44U/2uRh0FYk=", "si9+3rWvav5QPeBAgbLXTBJThJL+3yyypSZQPO9TztI="])
    func aMimicLogIsWarnedOf(id: String) throws {
        let mimic = TransparencyLog(
            id: try #require(Data(base64Encoded: id)), key: Data(), name: "M", operatorName: "A", state: .usable,
            stateSince: nil)
        #expect(
            try warnings(TransparencyLogList(timestamp: Date(), logs: [mimic])).map { $0.contains("mimic") } == [true])
    }
}
