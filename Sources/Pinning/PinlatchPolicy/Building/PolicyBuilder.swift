import FoundationEssentials

/// The one way to a policy, from a property list or from code: it checks each part as it is added.
final class PolicyBuilder {
    let log: FindingLog
    let now: Date
    var tables: PolicyTables
    /// The entries of `Domains` that may not drop a parent's rules, which is known only once all are in.
    var heirs: [HostName] = []
    /// The places that require Certificate Transparency.
    var transparencyDemands: [Place] = []
    /// Whether the policy tries to give a log list. If that fails, one error says enough.
    var namesLogList: Bool = false
    /// The keys of each list of pins or anchors, to compare with `BlockedKeys`.
    var trustedKeys: [Placed<[SPKIHash]>] = []
    /// The first skipped value that might have narrowed an exemption of every host, in a way that can't be made out.
    var lostRestriction: Place?
    private var domainCount: Int = 0
    private var pinCount: Int = 0

    init(file: String?, now: Date) {
        log = FindingLog(file: file)
        tables = PolicyTables(file: file)
        self.now = now
    }

    /// Counts entries before they are read, and says whether they are within the limit.
    func admit(domains count: Int, at place: Place) -> Bool {
        admit(count, to: &domainCount, limit: PolicyLimits.domains, of: "domains", at: place)
    }

    /// Counts pins or anchors before they are kept, and says whether they are within the limit.
    func admit(pinsOrAnchors count: Int, at place: Place) -> Bool {
        admit(count, to: &pinCount, limit: PolicyLimits.pinsAndAnchors, of: "pins and anchors", at: place)
    }

    func setAdditionalAnchors(_ certificates: [X509Certificate], at place: Place) {
        tables.additionalAnchors = certificates
        trustedKeys.append(Placed(certificates.map(\.keyHash), at: place))
        tables.additionalAnchorsSource = certificates.isEmpty ? nil : tables.source(place)
    }

    func setUnlistedDomains(_ choice: UnlistedDomains, at place: Place) {
        tables.unlistedRefusal = choice == .refuse ? tables.source(place) : nil
    }

    func finish() throws(PolicyError) -> TransportPolicy {
        checkInheritance()
        checkExemptions()
        checkTransparency()
        checkBlockedKeys()
        guard log.errorCount == 0 else { throw PolicyError(findings: log.findings) }
        return TransportPolicy(tables: tables, warnings: log.findings)
    }

    private func admit(_ count: Int, to total: inout Int, limit: Int, of things: String, at place: Place) -> Bool {
        guard total <= limit else { return false }
        total += count
        if total > limit { log.error(at: place, "the policy passes the limit of \(limit.grouped) \(things)") }
        return total <= limit
    }
}

extension Int {
    /// The number with commas between thousands, whatever the locale.
    var grouped: String {
        self < 1000 ? "\(self)" : "\((self / 1000).grouped),\(String(1000 + self % 1000).dropFirst())"
    }
}
