import FoundationEssentials
import PinlatchOpenSSL

/// Every SCT that came for a certificate, judged against a log list.
package struct TransparencyAudit {
    package private(set) var findings: [TimestampFinding] = []
    /// What could not be judged, and why. It takes nothing away from the SCTs that could.
    package private(set) var faults: [String] = []

    private let leaf: X509Certificate
    private let logs: TransparencyLogList
    private let now: Date

    package init(
        of leaf: X509Certificate, parsed: ParsedCertificate, issuer: ParsedCertificate, evidence: HandshakeEvidence,
        logs: TransparencyLogList, at now: Date
    ) {
        self.leaf = leaf
        self.logs = logs
        self.now = now
        examine(.embedded, for: try LogEntry(precertificateOf: parsed, issuer: issuer)) {
            try parsed.timestampExtension().map(TimestampList.init(extensionValue:))
        }
        examine(.tlsExtension, for: try LogEntry(certificate: leaf)) {
            try evidence.sctList.map(TimestampList.init(_:))
        }
        // An SCT carries its own signature, so the staple's doesn't matter here; `Stapling` judges that.
        examine(.staple, for: try LogEntry(certificate: leaf)) {
            try evidence.ocspResponse.flatMap { try TimestampList(inStaple: $0, for: parsed, issuer: issuer) }
        }
    }

    package var embedded: TransparencyQuota { TransparencyQuota(embeddedIn: leaf, findings) }
    package var inHandshake: TransparencyQuota { TransparencyQuota(inHandshake: findings) }
    package var meetsPolicy: Bool { embedded.isMet || inHandshake.isMet }

    package var evidence: [Evidence] {
        let lines: [String] = findings.map(\.line) + faults
        return [
            Evidence("signed certificate timestamps (SCTs)", lines.isEmpty ? ["none came"] : lines),
            Evidence("needed, one or the other", [embedded.line, inHandshake.line]),
        ]
    }

    private mutating func examine(
        _ route: TimestampRoute, for makeEntry: @autoclosure () throws -> LogEntry, list: () throws -> TimestampList?
    ) {
        do {
            guard let list = try list() else { return }
            let entry: LogEntry = try makeEntry()
            for (index, member) in list.members.enumerated() {
                do {
                    findings.append(
                        TimestampFinding(
                            try SignedTimestamp(member), by: route, for: entry, expiring: leaf.notAfter, logs: logs,
                            at: now))
                } catch {
                    faults.append("\(route.rawValue): SCT \(index + 1) is skipped, \(error)")
                }
            }
            if list.surplus > 0 {
                faults.append(
                    "\(route.rawValue): \(list.surplus) more skipped, past the limit of \(TimestampList.limit)")
            }
        } catch {
            faults.append("\(route.rawValue): unreadable, \(error)")
        }
    }
}
