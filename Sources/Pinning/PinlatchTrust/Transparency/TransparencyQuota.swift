import FoundationEssentials

/// One of the two ways to meet the policy, and how near the SCTs come to it.
package struct TransparencyQuota {
    package let logsNeeded: Int
    private let title: String
    private let counted: [TimestampFinding]

    private static let operatorsNeeded: Int = 2
    private static let shortLifetime: TimeInterval = 180 * 86_400

    init(embeddedIn leaf: X509Certificate, _ findings: [TimestampFinding]) {
        let isShort: Bool = leaf.notAfter.timeIntervalSince(leaf.notBefore) <= Self.shortLifetime
        logsNeeded = isShort ? 2 : 3
        title = "embedded, for a lifetime of \(isShort ? "up to" : "over") 180 days"
        counted = findings.filter { $0.counts && $0.route == .embedded }
    }

    init(inHandshake findings: [TimestampFinding]) {
        logsNeeded = 2
        title = "in the TLS extension or an OCSP staple"
        counted = findings.filter { $0.counts && $0.route != .embedded }
    }

    package var logs: Int { Set(counted.map(\.timestamp.logID)).count }
    package var operators: Int { Set(counted.compactMap(\.operatorName)).count }
    private var hasCurrentLog: Bool { counted.contains { $0.standing == .current } }

    var isMet: Bool { logs >= logsNeeded && operators >= Self.operatorsNeeded && hasCurrentLog }

    var line: String {
        "\(title): \(logsNeeded) logs (has \(logs)), \(Self.operatorsNeeded) operators (has \(operators))"
            + (counted.isEmpty || hasCurrentLog ? "" : ", 1 log that is not retired (has 0)")
    }
}
