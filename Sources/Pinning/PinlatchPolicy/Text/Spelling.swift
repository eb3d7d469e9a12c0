/// A word, compared so as to forgive letter case and a few slips of the hand.
struct Spelling {
    private let letters: [UInt8]

    /// No key is this long, so what lies beyond can't make a near miss.
    static let longest: Int = 96

    init(_ word: String) {
        letters = word.utf8.prefix(Self.longest).filter { !$0.isWhiteSpace }.map(\.lowercased)
    }

    func isNear(_ word: String) -> Bool { distance(to: word) != nil }

    func nearest(in words: [String]) -> String? {
        words.compactMap { word in distance(to: word).map { (word, $0) } }.min { $0.1 < $1.1 }?.0
    }

    func contains(_ lowerCasePart: String) -> Bool {
        letters.indices.contains { letters[$0...].starts(with: lowerCasePart.utf8) }
    }

    private func distance(to word: String) -> Int? {
        let length: Int = word.utf8.count
        let tolerance: Int = length < 6 ? 1 : length < 14 ? 2 : 3
        guard abs(length - letters.count) <= tolerance else { return nil }
        let other: [UInt8] = word.utf8.map(\.lowercased)
        return (0...tolerance).first { matches(other, from: 0, and: 0, edits: $0) }
    }

    /// An edit adds, drops or changes a letter, or swaps two.
    private func matches(_ other: [UInt8], from start: Int, and otherStart: Int, edits: Int) -> Bool {
        var mine: Int = start
        var theirs: Int = otherStart
        guard abs((letters.count - mine) - (other.count - theirs)) <= edits else { return false }
        while mine < letters.count, theirs < other.count, letters[mine] == other[theirs] {
            mine += 1
            theirs += 1
        }
        if mine == letters.count || theirs == other.count { return true }
        guard edits > 0 else { return false }
        let isSwap: Bool =
            mine + 1 < letters.count && theirs + 1 < other.count && letters[mine] == other[theirs + 1]
            && letters[mine + 1] == other[theirs]
        return matches(other, from: mine + 1, and: theirs + 1, edits: edits - 1)
            || matches(other, from: mine + 1, and: theirs, edits: edits - 1)
            || matches(other, from: mine, and: theirs + 1, edits: edits - 1)
            || (isSwap && matches(other, from: mine + 2, and: theirs + 2, edits: edits - 1))
    }
}
