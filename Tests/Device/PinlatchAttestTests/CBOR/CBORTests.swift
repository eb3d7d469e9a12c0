import Foundation
import PinlatchAttestTesting
import Testing

struct CBORTests {
    @Test(
        arguments: [
            ([0x17], .integer(23)), ([0x18, 0x18], .integer(24)), ([0x19, 1, 0], .integer(256)),
            ([0x1a, 0, 1, 0, 0], .integer(65_536)), ([0x26], .integer(-7)),
            ([0x3b, 0x7f, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff], .integer(.min)),
            ([0x42, 1, 2], .bytes(Data([1, 2]))), ([0x62, 0xc3, 0xa9], .text("é")),
            ([0x83, 0xf4, 0xf5, 0xf6], .array([.boolean(false), .boolean(true), .null])),
            ([0xa1, 0x61, 0x61, 0x80], .fields(["a": .array([])])),
        ] as [([UInt8], CBOR)])
    func eachKindOfItemIsReadAndWritten(bytes: [UInt8], item: CBOR) throws {
        #expect(try CBOR(Data(bytes)) == item)
        #expect(item.encoding == Data(bytes))
    }

    @Test(
        arguments: [
            ([], "cut short"), ([0x19, 1], "cut short"), ([0xa1, 1], "cut short"), ([1, 1], "other bytes follow"),
            ([0x5b, 0x7f, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff], "cut short"),
            ([0x9b, 0x7f, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff], "cut short"),
            ([0xbb, 0x7f, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff], "cut short"),
            ([0x1b, 0x80, 0, 0, 0, 0, 0, 0, 0], "over 63 bits"), ([0x9f, 0xff], "indefinite"), ([0x1c], "reserved"),
            ([0xc0, 0], "a tag"), ([0xf9, 0, 0], "a float"), ([0x61, 0xff], "not UTF-8"),
            ([0xa2, 1, 0, 1, 0], "repeats a key"), ([0xa2, 1, 0, 0x18, 1, 0], "repeats a key"),
            ([0xa1, 0x80, 0], "neither an integer nor text"),
        ] as [([UInt8], String)])
    func badInputIsRefusedWithItsCause(bytes: [UInt8], words: String) {
        expectAppleRefusal(.malformed, words) { try CBOR(Data(bytes)) }
    }

    @Test func depthAndCountAreBounded() throws {
        func nested(_ levels: Int) -> Data { Data(repeating: 0x81, count: levels - 1) + [0] }
        func list(_ items: Int) -> Data { CBOR.array(Array(repeating: .null, count: items - 1)).encoding }
        for bytes in [nested(8), list(256)] { #expect(try CBOR(bytes).encoding == bytes) }
        for levels in [9, 100_000] { expectAppleRefusal(.malformed, "over 8 levels") { try CBOR(nested(levels)) } }
        expectAppleRefusal(.malformed, "over 256 items") { try CBOR(list(257)) }
    }
}
