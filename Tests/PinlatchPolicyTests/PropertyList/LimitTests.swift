import Foundation
import PinlatchTestSupport
import PinlatchTesting
import Testing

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
            let arrays: String =
                String(repeating: "<array>", count: depth - 1) + "<true/>"
                + String(repeating: "</array>", count: depth - 1)
            return (["Pinlatch": [:], "Deep": PlistText(xml: arrays)] as PlistText).data
        }
        func binary(_ depth: UInt8) -> Data { Self.binary((1...depth).map { [0xa1, $0] } + [[0x09]]) }
        #expect(try TransportPolicy(plist: xml(32)).warnings.isEmpty)
        #expect(throws: Never.self) { try PlistValue(parsing: binary(32)) }
        for file in [xml(33), xml(100_000), binary(33)] { errors(loading: file).expect("limit of 32 levels") }
    }

    @Test func aFileStopsAt32MiB() {
        errors(loading: Data(count: 32 << 20 + 1)).expect("limit of 32 MiB")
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
        let domains: PlistText = PlistText(xml: "<dict>\(entries)</dict>")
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
        let keys: PlistText = PlistText(entries: (0...5000).map { ("Key\($0)", true) })
        errors(loading: PlistText.ats(keys).data).expect("limit of 5,000 unknown keys")
    }

    @Test func certificateFilesCannotMultiplyWithoutBound() throws {
        let folder: ScratchFolder = try ScratchFolder()
        let pem: String = try TestAuthority().certificate.pem
        try folder.write("many.pem", String(repeating: pem, count: 10_001))
        errors(loading: PlistText.domain(["Anchors": ["many.pem"]]).data, in: folder.url).expect("10,000 certificates")
        try folder.write("some.pem", String(repeating: pem, count: 100))
        let uses: PlistText = PlistText(
            xml: "<array>\(String(repeating: "<string>some.pem</string>", count: 5001))</array>")
        errors(loading: PlistText.domain(["Anchors": uses]).data, in: folder.url).expect("500,000 pins and anchors")
    }
}
