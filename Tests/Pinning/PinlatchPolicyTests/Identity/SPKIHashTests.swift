import Foundation
import PinlatchPolicy
import Testing

struct SPKIHashTests {
    /// The base64 of the second hash begins with a slash, and that of the third with `sha256/`.
    @Test(arguments: [[0x12, 0xfb], [0xff, 0xff], [0xb2, 0x16, 0xb6, 0xe7, 0xaf, 0xc0]] as [[UInt8]])
    func everySpellingGivesTheSameHash(start: [UInt8]) throws {
        let bytes = Data(start + (start.count..<32).map { UInt8($0 * 7) })
        let padded: String = bytes.base64EncodedString()
        let pairs: [String] = bytes.map { String(format: "%02x", $0) }
        for body in [padded, String(padded.dropLast()), pairs.joined(), pairs.joined(separator: ":").uppercased()] {
            for prefix in ["", "sha256/", "sha256//"] {
                #expect(try SPKIHash(prefix + body).bytes == bytes)
                #expect(try SPKIHash("\n\t \(prefix)\(body)\r\n").bytes == bytes)
            }
        }
    }

    @Test func unusedLastBitsAreIgnored() throws {
        #expect(try SPKIHash(String(repeating: "A", count: 42) + "D=").bytes == Data(count: 32))
    }

    @Test(arguments: [
        ("", "0 bytes"), ("sha256/", "0 bytes"), (Data(count: 31).base64EncodedString(), "31 bytes"),
        (Data(repeating: 0xfe, count: 33).base64EncodedString(), "33 bytes"),
        (String(repeating: "ab", count: 20), "20 bytes"), ("$(PIN)", "build variable"),
        (Data(count: 32).base64EncodedString() + "=", "not a hash"), ("a:bcd", "not a hash"),
        ("PIN HERE", "not a hash"),
        (String(repeating: "x", count: 2000), "text of 2000 bytes"),
    ])
    func otherTextIsAnError(text: String, words: String) {
        let error: InvalidSPKIHash? = #expect(throws: InvalidSPKIHash.self) { try SPKIHash(text) }
        #expect(error?.description.contains(words) == true, "\(String(describing: error))")
    }
}
