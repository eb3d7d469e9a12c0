/// SplitMix64: the same choices from the same seed.
struct SeededDice: RandomNumberGenerator {
    private var state: UInt64

    /// Each `stream` has choices of its own, so they don't depend on which task asks first.
    init(seed: Int, stream: Int) {
        state = UInt64(truncatingIfNeeded: seed)
        state = next() ^ UInt64(truncatingIfNeeded: stream)
        state = next()
    }

    mutating func next() -> UInt64 {
        state &+= 0x9E37_79B9_7F4A_7C15
        let first: UInt64 = (state ^ (state >> 30)) &* 0xBF58_476D_1CE4_E5B9
        let second: UInt64 = (first ^ (first >> 27)) &* 0x94D0_49BB_1331_11EB
        return second ^ (second >> 31)
    }

    mutating func number(in range: Range<Int>) -> Int { Int.random(in: range, using: &self) }

    mutating func chance(percent: Int) -> Bool { number(in: 0..<100) < percent }
}
