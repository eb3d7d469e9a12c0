import Foundation
import PinlatchTestSupport
import PinlatchTrust
import Testing

private typealias Text = LogListText

private func read(_ text: String) throws -> TransparencyLogList { try TransparencyLogList(json: Data(text.utf8)) }

private func fault(in json: Data) -> String {
    #expect(throws: PolicyError.self) { try TransparencyLogList(json: json) }?.description ?? ""
}

struct LogListTests {
    private static let full: String = Text.list(
        #"{"name": "No logs", "logs": [], "tiled_logs": null, "email": [1.5e3, -2, true, null]}"#,
        Text.owner(
            "A",
            Text.log(
                1,
                #""description": "Caf\u00e9 \"\ud83d\ude00\" é\/", "state": {"retired": {"timestamp": "2027-01-01T01:00:00+01:00"}}"#
            ),
            Text.log(2, #""mmd": 86400"#), Text.log(3, #""state": {"frozen": {}, "note": "new"}"#)),
        #"{"name": " B ", "tiled_logs": [\#(Text.log(4, Text.usable + #", "previous_operators": [{"name": "A", "end_time": "2027-01-01T00:00:00Z"}]"#))]}"#
    )

    @Test func everyFieldThatAVerdictNeedsIsRead() throws {
        let list: TransparencyLogList = try read(Self.full)
        #expect(list.timestamp == newYear - 86_400)
        #expect(
            list.logs.map(\.id) == [1, 2, 3, 4].map(Text.id) && list.logs.map(\.key) == [1, 2, 3, 4].map { Data([$0]) })
        #expect(list.logs.map(\.operatorName) == ["A", "A", "A", "B"])
        #expect(list.logs.map(\.state?.rawValue) == ["retired", nil, "frozen", "usable"])
        #expect(list.logs.first?.name == "Café \"😀\" é/" && list.logs.first?.stateSince == newYear)
        let tiled: TransparencyLog = try #require(list.log(id: Text.id(4)))
        #expect(tiled.operatorName(at: newYear - 1) == "A" && tiled.operatorName(at: newYear) == "B")
        #expect(list.log(id: Text.id(5)) == nil)
    }

    @Test func applesShapeHasNoTimestamp() throws {
        let list: TransparencyLogList = try read(Text.twoOperators(header: #""$schema": "x", "assetVersion": 32,"#))
        #expect(list.timestamp == nil && list.logs.count == 2)
    }

    @Test(arguments: [String.Encoding.utf8, .utf16LittleEndian, .utf16BigEndian], ["", "\u{feff}"])
    func anEditorsEncodingChangesNothing(encoding: String.Encoding, mark: String) throws {
        let text: String = mark + Self.full.replacingOccurrences(of: "\n", with: "\r\n")
        #expect(try TransparencyLogList(json: #require(text.data(using: encoding))) == read(Self.full))
    }

    @Test(arguments: ["2027-01-01 00:00:00Z", "2027-01-01t00:00:00.000z", "2026-12-31 19:00:00-05:00"])
    func eachSpellingOfATimeIsRead(time: String) throws {
        #expect(try read(Text.twoOperators(header: #""log_list_timestamp": "\#(time)","#)).timestamp == newYear)
    }

    @Test func aRepeatedLogIsListedOnce() throws {
        let list: TransparencyLogList = try read(
            Text.list(Text.owner("A", Text.log(1), Text.log(1)), Text.owner("A", Text.log(1))))
        #expect(list.logs.map(\.id) == [Text.id(1)])
    }

    private static func one(_ fields: String) -> String { Text.list(Text.owner("A", Text.log(1, fields))) }

    private static let faults: [(String, String)] = [
        ("the file is empty", " \n"), ("HTML or XML", "<!DOCTYPE html>"), ("not a log list", "[]"),
        ("not a log list", "{}"), ("version 1", #"{"logs": [], "operators": []}"#),
        ("text follows", Text.twoOperators() + "{}"), ("line 2: error: found '}'", "{\"a\": 1,\r\n}"),
        ("needs a value", #"{"a": nan}"#), ("hexadecimal digit", #"{"a": "\u12"}"#), ("an escape", #"{"a": "\q"}"#),
        ("limit of 32 levels", String(repeating: "[", count: 100_000)),
        ("operators: found an object; write an array", #"{"operators": {}}"#),
        (
            "line 4: error: operators[1] > logs[0]: repeats the log at operators[0] > logs[0]",
            Text.list(Text.owner("A", Text.log(1)), Text.owner("B", Text.log(1)))
        ),
        ("repeats the log", Text.list(Text.owner("A", Text.log(1), Text.log(1, #""state": {"rejected": {}}"#)))),
        ("log_id: is not the SHA-256 hash", one(Text.usable).replacingOccurrences(of: "AQ==", with: "Ag==")),
        ("key: found the string \"?\"", one(Text.usable).replacingOccurrences(of: "AQ==", with: "?")),
        ("logs[0]: \"key\" is missing", Text.list(Text.owner("A", "{}"))),
        ("the operator's name", Text.list(Text.owner(" ", Text.log(1)))),
        ("state: the key appears twice", one(Text.usable + "," + Text.usable)),
        ("gives both", one(#""state": {"usable": {}, "retired": {}}"#)),
        ("state: found the string", one(#""state": "usable""#)),
        ("retired: \"timestamp\" is missing", one(#""state": {"retired": {}}"#)),
        ("\"end_time\" is missing", one(#""previous_operators": [{"name": "B"}]"#)),
        ("a real time", Text.twoOperators(header: #""log_list_timestamp": "2026-02-30T00:00:00Z","#)),
    ]

    @Test(arguments: faults)
    func aFaultIsNamedWithItsPlace(words: String, text: String) {
        let message: String = fault(in: Data(text.utf8))
        #expect(message.contains(words), "\(message)")
    }

    @Test func whatIsNotTextIsNamed() {
        #expect(fault(in: Data([0x1f, 0x8b, 8, 0])).contains("gzip"))
        #expect(fault(in: Data([0x22, 0xe9, 0x22])).contains("not valid UTF-8"))
        #expect(fault(in: Data(count: 32 << 20 + 1)).contains("limit of 32 MiB"))
    }

    @Test func aListCutAnywhereIsAnError() {
        let json = Data(Self.full.utf8)
        for length in 0..<json.count { #expect(!fault(in: json.prefix(length)).isEmpty) }
    }

    @Test(.enabled(if: Locations.usesCorpora), arguments: [("log_list.json", 56), ("log_list-2026-01.json", 75)])
    func publishedListsLoadWhole(name: String, count: Int) throws {
        let list = try TransparencyLogList(
            contentsOf: Locations.corpora.appending(path: "real-chains/log-lists/" + name))
        #expect(list.logs.count == count && list.timestamp != nil)
    }
}
