import FoundationEssentials

/// HPACK's Huffman code (RFC 7541 Appendix B). It is canonical, so the lengths of its words define it.
enum HuffmanCode {
    static func decode(_ bytes: Data) throws(TestKitError) -> Data {
        var decoded = Data()
        var word: Int = 0
        var length: Int = 0
        // The lowest word of the present length.
        var first: Int = 0
        for byte in bytes {
            for shift in (0..<8).reversed() {
                first = (first + symbols[length].count) << 1
                word = word << 1 | Int(byte >> shift & 1)
                length += 1
                // The code is complete, so this passes by the greatest length.
                guard word - first < symbols[length].count else { continue }
                guard let symbol = UInt8(exactly: symbols[length][word - first]) else {
                    throw TestKitError("a Huffman string holds the end symbol")
                }
                decoded.append(symbol)
                word = 0
                length = 0
                first = 0
            }
        }
        guard length < 8, word == 1 << length - 1 else { throw TestKitError("a Huffman string is badly padded") }
        return decoded
    }

    /// The symbols of each length, in the order of their words.
    private static let symbols: [[Int]] = (0...30).map { length in lengths.indices.filter { lengths[$0] == length } }

    /// By symbol. The last is the end symbol.
    private static let lengths: [Int] = [
        13, 23, 28, 28, 28, 28, 28, 28, 28, 24, 30, 28, 28, 30, 28, 28, 28, 28, 28, 28, 28, 28, 30, 28, 28, 28, 28, 28,
        28, 28, 28, 28, 6, 10, 10, 12, 13, 6, 8, 11, 10, 10, 8, 11, 8, 6, 6, 6, 5, 5, 5, 6, 6, 6, 6, 6, 6, 6, 7, 8, 15,
        6, 12, 10, 13, 6, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 7, 8, 7, 8, 13, 19, 13, 14, 6,
        15, 5, 6, 5, 6, 5, 6, 6, 6, 5, 7, 7, 6, 6, 6, 5, 6, 7, 6, 5, 5, 6, 7, 7, 7, 7, 7, 15, 11, 14, 13, 28, 20, 22,
        20, 20, 22, 22, 22, 23, 22, 23, 23, 23, 23, 23, 24, 23, 24, 24, 22, 23, 24, 23, 23, 23, 23, 21, 22, 23, 22, 23,
        23, 24, 22, 21, 20, 22, 22, 23, 23, 21, 23, 22, 22, 24, 21, 22, 23, 23, 21, 21, 22, 21, 23, 22, 23, 23, 20, 22,
        22, 22, 23, 22, 22, 23, 26, 26, 20, 19, 22, 23, 22, 25, 26, 26, 26, 27, 27, 26, 24, 25, 19, 21, 26, 27, 27, 26,
        27, 24, 21, 21, 26, 26, 28, 27, 27, 27, 20, 24, 20, 21, 22, 21, 21, 23, 22, 22, 25, 25, 24, 24, 26, 23, 26, 27,
        26, 26, 27, 27, 27, 27, 27, 28, 27, 27, 27, 27, 27, 26, 30,
    ]
}
