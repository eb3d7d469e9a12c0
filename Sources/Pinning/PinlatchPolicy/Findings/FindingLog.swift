/// Collects findings. Past a limit it only counts them, and their messages are never worked out.
final class FindingLog {
    private let file: String?
    private var kept: [PolicyFinding] = []
    private(set) var errorCount: Int = 0
    private var warningCount: Int = 0

    init(file: String?) {
        self.file = file
    }

    /// Whether more errors would go unlisted. The policy has failed by then, so reading can stop.
    var isFull: Bool { errorCount > PolicyLimits.findings }

    func error(at place: Place, _ message: @autoclosure () -> String) {
        errorCount += 1
        if errorCount <= PolicyLimits.findings { kept.append(finding(.error, place, message())) }
    }

    func warning(at place: Place, _ message: @autoclosure () -> String) {
        warningCount += 1
        if warningCount <= PolicyLimits.findings { kept.append(finding(.warning, place, message())) }
    }

    /// The findings in the order of their lines, and then a note if some were left out.
    var findings: [PolicyFinding] {
        var all: [PolicyFinding] = kept.sorted { $0.line ?? 0 < $1.line ?? 0 }
        for (severity, count) in [(PolicyFinding.Severity.error, errorCount), (.warning, warningCount)]
        where count > PolicyLimits.findings {
            let message: String =
                "the list stops at the limit of \(PolicyLimits.findings.grouped) \(severity.rawValue)s"
            all.append(finding(severity, .root, message + "; mend these to see the rest"))
        }
        return all
    }

    private func finding(_ severity: PolicyFinding.Severity, _ place: Place, _ message: String) -> PolicyFinding {
        PolicyFinding(severity: severity, file: file, keyPath: place.keyPath, line: place.line, message: message)
    }
}
