/// Repeatable choices for property tests, from a linear congruential generator.
struct Dice {
    private var state: UInt64

    init(seed: UInt64) { state = seed }

    mutating func number(below bound: Int) -> Int {
        state = state &* 6_364_136_223_846_793_005 &+ 1_442_695_040_888_963_407
        return Int(state >> 33) % bound
    }

    mutating func flip() -> Bool { number(below: 2) == 0 }

    mutating func pick<Item>(_ items: [Item]) -> Item { items[number(below: items.count)] }

    mutating func join(_ counts: ClosedRange<Int>, of pieces: [String], with separator: String) -> String {
        (0..<pick(Array(counts))).map { _ in pick(pieces) }.joined(separator: separator)
    }
}
