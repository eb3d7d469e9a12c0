import Foundation
import PinlatchTestSupport
import PinlatchTesting
import PinlatchTrust
import Testing

@testable import PinlatchPolicy

/// One at a time, since each holds a large file.
@Suite(.serialized)
struct LimitTests {
    /// A binary property list of the given objects, the first of which is its root.
    static func binary(_ objects: [[UInt8]]) -> Data {
        func bytes(_ number: Int) -> [UInt8] { (0..<8).map { UInt8(truncatingIfNeeded: number >> (56 - 8 * $0)) } }
        var file: [UInt8] = Array("bplist00".utf8)
        var table: [UInt8] = []
        for object in objects {
            table += bytes(file.count)
            file += object
        }
        return Data(file + table + bytes(0x0801) + bytes(objects.count) + bytes(0) + bytes(file.count))
    }

    @Test func nestingStopsAt32() throws {
        func xml(_ depth: Int) -> Data {
            let arrays =
                String(repeating: "<array>", count: depth - 1) + "<true/>"
                + String(repeating: "</array>", count: depth - 1)
            return (["Pinlatch": [:], "Deep": PlistText(xml: arrays)] as PlistText).data
        }
        func binary(_ depth: UInt8) -> Data { Self.binary((1...depth).map { [0xa1, $0] } + [[0x09]]) }
        #expect(try TransportPolicy(plist: xml(32)).warnings.isEmpty)
        #expect(throws: Never.self) { try PlistValue(parsing: binary(32)) }
        for file in [xml(33), xml(100_000), binary(33)] { errors(loading: file).expect("limit of 32 levels") }
    }

    @Test func aFileStopsAt32MiB() throws {
        func file(_ size: Int) -> Data {
            let objects: [[UInt8]] = [[0xd1, 1, 2], [0x58] + "Pinlatch".utf8, [0xd0]]
            return Self.binary(objects + [[UInt8](repeating: 0, count: size - Self.binary(objects + [[]]).count)])
        }
        let folder = try ScratchFolder()
        let url: URL = folder.url.appending(path: "large.plist")
        try file(32 << 20).write(to: url)
        #expect(try TransportPolicy(contentsOf: url).warnings.isEmpty)
        try file(32 << 20 + 1).write(to: url)
        #expect(throws: PolicyError.self) { try TransportPolicy(contentsOf: url) }?.findings.expect("limit of 32 MiB")
        errors(loading: file(32 << 20 + 1)).expect("limit of 32 MiB")
    }

    @Test func valuesStopAt2000000() throws {
        // The root, and 1,999 uses of an array of 999 values, leave room for 999 more.
        func file(extra: Int) -> Data {
            func array(_ members: [UInt8]) -> [UInt8] {
                [0xaf, 0x11, UInt8(members.count >> 8), UInt8(members.count & 0xff)] + members
            }
            let root = [UInt8](repeating: 1, count: 1999) + [UInt8](repeating: 2, count: extra)
            return Self.binary([array(root), array([UInt8](repeating: 2, count: 999)), [0x09]])
        }
        let items: [PlistValue] = try #require(try PlistValue(parsing: file(extra: 999)).items)
        #expect(items.count == 2998 && items[1998].items?.count == 999)
        errors(loading: file(extra: 1000)).expect("2,000,000 keys and values")
    }

    /// These are checked to their end before they are kept.
    @Test func aDocumentOfOverHalfAMillionValuesLosesNone() throws {
        let xml: String = "<dict><key>a</key><array>\(String(repeating: "<true/>", count: 500_000))</array>"
        let json: String = "{\"a\": [\(String(repeating: "[],", count: 499_999))[]], \"b\": true}"
        for tree in [
            try PlistValue(parsing: Data((xml + "<key>b</key><true/></dict>").utf8)),
            try JSONReader.read(Data(json.utf8)),
        ] {
            #expect(tree.entries?.map(\.key) == ["a", "b"])
            #expect(tree.entries?.first?.value.items?.count == 500_000)
        }
    }

    @Test(arguments: [PropertyListSerialization.PropertyListFormat.xml, .binary])
    func valuesAfterMegabytesOfSlowOnesAreStillDecoded(format: PropertyListSerialization.PropertyListFormat) throws {
        let large: Any = format == .xml ? Data(count: 3_200_000) : String(repeating: "é", count: 2_200_000)
        let file: Data = try PropertyListSerialization.data(
            fromPropertyList: [large, "née", 7] as [Any], format: format, options: 0)
        let items: [PlistValue] = try #require(try PlistValue(parsing: file).items)
        #expect(items.count == 3 && items[1].string == "née")
        guard case .integer(7) = items.last?.content else { throw MalformedDocument("the number was lost") }
    }

    @Test func attributesStopAt100000() throws {
        let tag: String = "<true \((0..<50).map { "a\($0)=''" }.joined(separator: " "))/>"
        func file(_ last: String) -> Data {
            Data("<plist><array>\(String(repeating: tag, count: 2000))\(last)</array></plist>".utf8)
        }
        #expect(try PlistValue(parsing: file("<true/>")).items?.count == 2001)
        errors(loading: file("<true a=''/>")).expect("limit of 100,000 attributes")
    }

    @Test func textStopsAt32MiBAsUTF8() throws {
        let declaration: [UInt8] = Array("<?xml encoding='iso-8859-1' ?>".utf8)
        let full: [UInt8] = declaration + [UInt8](repeating: 0xe9, count: (32 << 20 - declaration.count) / 2)
        #expect(try XMLEncoding.utf8(from: full).count == 32 << 20)
        errors(loading: Data(full + [0x20])).expect("as UTF-8, the file is larger than the limit of 32 MiB")
    }

    @Test func aLogListMayReach32MiBAnd32Levels() throws {
        func list(depth: Int) -> Data {
            let deep = String(repeating: "[", count: depth - 1) + String(repeating: "]", count: depth - 1)
            return Data(LogListText.twoOperators(header: "\"x\": \(deep),").utf8)
        }
        let full: Data = list(depth: 32) + Data(repeating: 0x20, count: 32 << 20 - list(depth: 32).count)
        #expect(try TransparencyLogList(json: full).logs.count == 2)
        for (json, words) in [(full + Data([0x20]), "limit of 32 MiB"), (list(depth: 33), "limit of 32 levels")] {
            #expect(throws: PolicyError.self) { try TransparencyLogList(json: json) }?.findings.expect(words)
        }
    }

    @Test func sharedObjectsCountAtEachUse() {
        let doubling: [[UInt8]] = (1...30).map { [0xa2, $0, $0] } + [[0x09]]
        let mebibyte: [UInt8] = [0x4f, 0x12, 0x00, 0x10, 0x00, 0x00] + [UInt8](repeating: 0, count: 1 << 20)
        func uses(_ count: UInt8) -> Data {
            Self.binary([[0xaf, 0x10, count] + [UInt8](repeating: 1, count: Int(count)), mebibyte])
        }
        #expect(throws: Never.self) { try PlistValue(parsing: uses(31)) }
        for file in [Self.binary(doubling), uses(33)] { errors(loading: file).expect("shared objects at each use") }
    }

    @Test(
        arguments: [
            ([[0xa1, 1], [0xa1, 0]], "contains itself"), ([[0xa1, 7]], "doesn't hold"),
            ([[0xd1, 1, 1], [0x09]], "not a string"),
            ([[0xaf, 0x13] + [UInt8](repeating: 0xff, count: 8)], "past its end"),
        ] as [([[UInt8]], String)])
    func aBinaryListThatLiesIsAnError(objects: [[UInt8]], words: String) {
        errors(loading: Self.binary(objects)).expect(words)
    }

    @Test func aBinaryListKeepsRepeatedKeys() {
        let file: Data = Self.binary([[0xd2, 1, 1, 2, 2], [0x58] + "Pinlatch".utf8, [0xd0]])
        errors(loading: file).expect("appears again")
    }

    @Test func domainsStopAt100000() throws {
        let entries: String = (0..<100_000).map { "<key>h\($0).test</key><dict/>" }.joined()
        let domains = PlistText(xml: "<dict>\(entries)</dict>")
        let policy: TransportPolicy = try load(.pinlatch(["UnlistedDomains": "refuse", "Domains": domains]))
        #expect(try policy.rules("h99999.test").unlistedRefusal == nil)
        #expect(try policy.rules("h100000.test").unlistedRefusal != nil)
        let oneMore: PlistText = ["NSExceptionDomains": ["a.test": .http], "Pinlatch": ["Domains": domains]]
        errors(loading: oneMore.data).expect("limit of 100,000 domains")
    }

    @Test func findingsAreBoundedAndWarningsHideNoError() {
        let keys: [(String, PlistText)] = (0..<1500).map { ("Key\($0)", true) }
        let many: [PolicyFinding] = errors(loading: PlistText.pinlatch(PlistText(entries: keys)).data)
        #expect(many.count == 1001)
        many.expect("limit of 1,000 errors")
        errors(loading: PlistText.ats(PlistText(entries: keys + [("Pinlatch", [:])])).data).expect("at the top level")
    }

    @Test func aFloodOfUnknownKeysFails() {
        let keys = PlistText(entries: (0...5000).map { ("Key\($0)", true) })
        errors(loading: PlistText.ats(keys).data).expect("limit of 5,000 unknown keys")
    }

    @Test func certificateFilesCannotMultiplyWithoutBound() throws {
        let folder = try ScratchFolder()
        let pem: String = try TestAuthority().certificate.pem
        try folder.write("many.pem", String(repeating: pem, count: 10_001))
        errors(loading: PlistText.domain(["Anchors": ["many.pem"]]).data, in: folder.url).expect("10,000 certificates")
        try folder.write("some.pem", String(repeating: pem, count: 100))
        try folder.write("one.pem", pem)
        func policy(_ last: String) -> PlistText {
            let uses = String(repeating: "<string>some.pem</string>", count: 5000)
            return .domain(["Anchors": PlistText(xml: "<array>\(uses)\(last)</array>")])
        }
        #expect(try load(policy(""), in: folder.url).rules("example.com").isPinned)
        errors(loading: policy("<string>one.pem</string>").data, in: folder.url).expect("500,000 pins and anchors")
    }
}
