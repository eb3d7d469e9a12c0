import Foundation
import Testing

@testable import PinlatchPolicy

struct EscapeTests {
    @Test(arguments: [
        (#"\"\\\/\b\f\n\r\t"#, "\"\\/\u{8}\u{c}\n\r\t"), (#"\u0041\u00e9\u263A"#, "Aé☺"),
        (#"\udbff\udfff"#, "\u{10ffff}"), (#"\ud83d"#, "\u{fffd}"), (#"\ude00\u0041"#, "\u{fffd}A"),
        (#"\ud83d\u0041"#, "\u{fffd}A"), (#"\ud83d\ud83d\ude00"#, "\u{fffd}\u{1f600}"),
    ])
    func jsonEscapesAreRead(written: String, meant: String) throws {
        #expect(try JSONReader.read(Data("\"\(written)\"".utf8)).string == meant)
    }

    @Test(
        arguments: [
            ("#x10FFFF", "\u{10ffff}"), ("#0000065", "A"), ("#x110000", nil), ("#4294967361", nil), ("#", nil),
            ("#x", nil),
            ("#0", nil), ("#6a", nil), ("#X41", nil), ("#-65", nil), ("", nil), ("xquot", nil), ("LT", nil),
        ] as [(String, String?)])
    func xmlReferencesAreReadOrNamed(name: String, meant: String?) throws {
        let file = Data("<plist><string>&\(name);</string></plist>".utf8)
        guard let meant else { return errors(loading: file).expect("&\(name) is not an entity") }
        #expect(try PlistValue(parsing: file).string == meant)
    }
}
