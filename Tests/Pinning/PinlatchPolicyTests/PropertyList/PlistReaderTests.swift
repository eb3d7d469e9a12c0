import Foundation
import PinlatchTestSupport
import PinlatchTrust
import Testing

struct PlistReaderTests {
    /// Compares our tree with the one that Foundation reads from the same bytes.
    func expectAgreement(_ file: Data) throws {
        let theirs: Any = try PropertyListSerialization.propertyList(from: file, format: nil)
        #expect(try PlistValue(parsing: file).equals(theirs))
    }

    func binary(_ file: Data) throws -> Data {
        let tree: Any = try PropertyListSerialization.propertyList(from: file, format: nil)
        return try PropertyListSerialization.data(fromPropertyList: tree, format: .binary, options: 0)
    }

    static let sample: PlistText = [
        "Text": [
            "", PlistText(xml: "<string/>"), " spaced\n", "ü 日本 🔒", "&amp;&lt;&gt;&quot;&apos;&#65;&#x263a;",
            "a<![CDATA[<&]]>b", PlistText(String(repeating: "long ", count: 80)),
        ],
        "Numbers": [0, 255, 70_000, -1, 9_000_000_000, PlistText(xml: "<real>-1.5</real>")],
        "Others": [true, false, .date("2028-02-29T23:59:59Z"), PlistText(Data(0..<200)), [], [:]],
        "Pinlatch": PlistText(xml: "<!-- ours --><dict><key>Domains</key><!-- none --><dict/></dict >"),
    ]

    @Test func everyKindOfValueReadsAsFoundationReadsIt() throws {
        try expectAgreement(Self.sample.data)
        try expectAgreement(binary(Self.sample.data))
    }

    @Test(.enabled(if: Locations.usesCorpora))
    func realAppsLoadAndReadAsFoundationReadsThem() throws {
        let files: [URL] = try FileManager.default.contentsOfDirectory(
            at: Locations.corpora.appending(path: "app-configs"), includingPropertiesForKeys: nil
        ).filter { $0.pathExtension == "plist" }
        try #require(files.count > 1)
        for url in files {
            let file = try Data(contentsOf: url)
            if url.lastPathComponent == "louislong__polyu_badminton.plist" {
                errors(loading: file).expect("line 37: error: <dict> has no key")
                continue
            }
            try expectAgreement(file)
            try expectAgreement(binary(file))
            let warnings: [String] = try TransportPolicy(contentsOf: url).warnings.map(\.keyPath)
            #expect(try TransportPolicy(plist: binary(file)).warnings.map(\.keyPath).sorted() == warnings.sorted())
        }
    }

    @Test func commentsAndLatin1ChangeNothing() throws {
        let text: String = PlistText.domains(["bü<!-- c -->cher.test": .pinned]).document + "<!-- the end -->\n"
        let latin1: Data? = text.replacingOccurrences(of: "UTF-8", with: "ISO-8859-1").data(using: .isoLatin1)
        for file in [Data(text.utf8), try #require(latin1)] {
            #expect(try TransportPolicy(plist: file).pins("bücher.test") == [[1, 2]])
        }
    }

    @Test(arguments: [
        ("", "not a property list"), ("// nothing", "not a property list"),
        ("{\"Pinlatch\": {}}", "not a property list"),
        ("<html></html>", "not a property list"), ("<plist/>", "is empty"),
        ("<plist><dict/></plist>\n<key>Pinlatch</key>", "line 2: error: text after </plist>"),
        ("<plist><dict/><dict/></plist>", "second value"), ("<plist><dict>", "cut short"),
        ("<plist>\n<dict>\n</array>", "line 3: error: found </array>, but <dict> of line 2"),
        ("<plist><dict><key>a</key></dict></plist>", "has no value"),
        ("<plist><dict><true/></dict></plist>", "has no key"),
        ("<plist><dict>// note</dict></plist>", "stray text"), ("<plist><yes/></plist>", "can't stand here"),
        ("<plist><true>false</true></plist>", "stray text"), ("<plist><string>a<b/></string></plist>", "in the text"),
        ("<plist><string>a & b</string></plist>", "&amp;"), ("<plist><string>&#xd800;</string></plist>", "entity"),
        ("<plist><string>a\0</string></plist>", "zero byte"), ("<plist version=1.0><dict/></plist>", "quotes"),
        ("<plist><string><![CDATA[a\0]]></string></plist>", "zero byte"),
        ("<plist><!-- \0 --><dict/></plist>", "zero byte"), ("<?xml \0?><dict/>", "zero byte"),
        ("<plist><!-- open <dict/></plist>", "never closed"),
        ("<plist><dict><!-- a <key>Pinlatch</key><dict/><!-- b --></dict></plist>", "still open"),
        ("<!DOCTYPE plist [<!ENTITY a \"b\">]><plist><string>&a;</string></plist>", "declares entities"),
        ("bplist00", "cut short"), ("bplist15", "version"),
    ])
    func aMalformedFileIsAnErrorThatSaysWhy(text: String, words: String) {
        errors(loading: Data(text.utf8)).expect(words)
    }

    @Test func aCutFileFailsAndADamagedOneNeverTraps() throws {
        let xml = Data(Self.sample.document.dropLast().utf8)
        for file in [xml, try binary(xml)] {
            #expect(throws: Never.self) { try TransportPolicy(plist: file) }
            for index in file.indices {
                #expect(throws: PolicyError.self) { try TransportPolicy(plist: file[..<index]) }
                for byte in [0x00, 0xaf, 0xff] as [UInt8] {
                    var damaged: Data = file
                    damaged[index] = byte
                    _ = try? TransportPolicy(plist: damaged)
                }
            }
        }
    }

    @Test(
        arguments: [
            ("2027-01-01", 0), ("2027-01-01T00:01Z", 60), ("2027-01-01T01:30:00+01:30", 0),
            ("2026-12-31T19:00:00.5-0500", 0.5), ("2028-03-01", 425 * 86_400), ("1970-01-01", -1_798_761_600),
        ] as [(String, Double)])
    func datesAreRead(text: String, seconds: Double) {
        #expect(Date(iso8601: text) == newYear + seconds)
    }

    @Test(arguments: [
        "2027-13-01", "2027-04-31", "2100-02-29", "0000-01-01", "27-01-01", "2027-1-1", "2027-01-01T24:00:00Z",
        "2027-01-01T00:00:00", "2027-01-01T00:00:00Z!", "2027-01-01T00:00:00+01:", "",
    ])
    func impossibleOrAmbiguousDatesAreNot(text: String) {
        #expect(Date(iso8601: text) == nil)
    }
}

extension PlistValue {
    fileprivate func equals(_ other: Any) -> Bool {
        switch content {
        case .string(let text): return other as? String == text
        case .integer(let number): return other as? Int == number
        case .real(let number): return other as? Double == number
        case .boolean(let flag): return other as? Bool == flag
        case .date(let date): return other as? Date == date
        case .data(let bytes): return other as? Data == Data(bytes)
        case .unreadable: return false
        case .array(let items):
            guard let others = other as? [Any] else { return false }
            return items.elementsEqual(others) { $0.equals($1) }
        case .dictionary(let entries):
            let last: [String: PlistValue] = Dictionary(entries.map { ($0.key, $0.value) }) { $1 }
            guard let others = other as? [String: Any], others.count == last.count else { return false }
            return others.allSatisfy { last[$0.key]?.equals($0.value) == true }
        }
    }
}
