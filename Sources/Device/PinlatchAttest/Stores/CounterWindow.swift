/// Which of an App Attest key's counters are spent. Requests may overtake each other, so the 64 below the highest can
/// each still be spent once.
public struct CounterWindow: Hashable, Sendable {
    /// The highest counter that has been spent.
    public private(set) var highest: UInt32
    /// Bit `n` is set if the counter `highest - 1 - n` is still unspent.
    public private(set) var unspent: UInt64

    /// By default, all counters up to `highest` are spent.
    public init(highest: UInt32, unspent: UInt64 = 0) {
        self.highest = highest
        self.unspent = unspent
    }

    /// Spends a counter. False, and no change, if it is spent already or lies below the window.
    public mutating func spend(_ counter: UInt32) -> Bool {
        if counter > highest {
            let skipped: UInt32 = counter - highest - 1
            unspent = (unspent << skipped) << 1 | ~(UInt64.max << skipped)
            highest = counter
            return true
        }
        let bit: UInt64 = counter == highest ? 0 : 1 << (highest - counter - 1)
        defer { unspent &= ~bit }
        return unspent & bit != 0
    }
}
