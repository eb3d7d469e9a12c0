import FoundationEssentials

/// A check on a validated path whose outcome depends on the time.
protocol TimedCheck {
    /// Every moment at which the same evidence could get another outcome.
    var changes: [Date] { get }

    func run() throws(Refusal)
}
