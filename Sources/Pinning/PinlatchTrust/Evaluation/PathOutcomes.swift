/// Keeps the best of the outcomes of several paths.
struct PathOutcomes {
    /// Makes the refusal for when there is no path at all.
    private let deadEnd: () -> Refusal
    private var verdict: Verdict?
    private var refusal: Refusal?

    init(deadEnd: @escaping () -> Refusal) {
        self.deadEnd = deadEnd
    }

    /// A pass with report-only failures is not the end of the search: another path may have none.
    var hasCleanPass: Bool { verdict?.reportOnlyFailures.isEmpty == true }

    mutating func record(_ outcome: () throws(Refusal) -> Verdict) {
        do {
            let passed: Verdict = try outcome()
            if passed.reportOnlyFailures.count < verdict?.reportOnlyFailures.count ?? .max { verdict = passed }
        } catch {
            if Self.progress(of: error) > refusal.map(Self.progress) ?? -1 { refusal = error }
        }
    }

    func best() throws(Refusal) -> Verdict {
        guard let verdict else { throw refusal ?? deadEnd() }
        return verdict
    }

    /// The codes of path validation, in the order in which its checks run.
    private static let stages: [Refusal.Code] = [.untrustedChain, .expired, .weakKey, .weakSignature, .hostMismatch]

    private static func progress(of refusal: Refusal) -> Int {
        refusal.validatedChain == nil ? stages.firstIndex(of: refusal.code) ?? 0 : stages.count + refusal.checksPassed
    }
}
