import FoundationEssentials

/// A checked policy, laid out for finding a host's rules.
struct PolicyTables: Sendable {
    /// One entry of `NSPinnedDomains`.
    struct Identities: Sendable {
        let leaf: PinSet?
        let authority: PinSet?
    }

    /// One entry of `Domains` or `TSKPinnedDomains`.
    struct Requirements: Sendable {
        let pins: PinSet?
        let anchors: AnchorSet?
        let requiresTransparency: Bool
        let isReportOnly: Bool
        let revocationLists: [RevocationList]?
        let stapling: Stapling
        let reporting: ReportRule?
        var dropsParentRules: Bool

        /// The rules that the entry has.
        var kinds: [DroppedRule.Kind] {
            DroppedRule.Kind.allCases.filter { kind in
                switch kind {
                case .pins: pins != nil
                case .anchors: anchors != nil
                case .transparency: requiresTransparency
                case .revocationLists: revocationLists != nil
                case .stapling: stapling != .ignore
                }
            }
        }
    }

    let file: String?
    var exceptions: DomainTable<ConnectionRules> = .init()
    var rangeExceptions: RangeTable<ConnectionRules> = .init()
    var localExemption: ConnectionRules?
    var generalExemption: ConnectionRules?
    /// `InsecureAllowsCleartext`.
    var cleartextExemption: ConnectionRules?
    /// The hosts that an exception was meant to keep on https, though a mistake left it out.
    var shielded: DomainTable<Void> = .init()
    var identities: DomainTable<Identities> = .init()
    var trustKitDomains: DomainTable<Requirements> = .init()
    var domains: DomainTable<Requirements> = .init()
    /// Apart from `domains`: these are the secrets of one installation, and the rest of a policy may be published.
    var clientIdentities: DomainTable<ClientIdentity> = .init()
    var unlistedRefusal: RuleSource?
    var additionalAnchors: [X509Certificate] = []
    var additionalAnchorsSource: RuleSource?
    var blockedKeys: Set<SPKIHash> = []
    var blockedKeysSource: RuleSource?
    var transparency: Placed<CertificateTransparency>?
    var updates: UpdateSource?
    var serial: Int = 0
    var expires: Date?

    func source(_ place: Place) -> RuleSource { RuleSource(file: file, place: place) }

    func rules(for host: HostName) -> HostRules {
        var rules = statedRules(for: host)
        if let certain = withoutDoubtfulSubdomains {
            let generous = rules
            rules = certain.statedRules(for: host)
            rules.tighten(by: generous)
        }
        guard exceptions[host] == nil else { return rules }
        if let source = rules.protection ?? shielded.entry(covering: host)?.source {
            rules.withholdExemption(for: source)
        }
        rules.isCleartextBroad = rules.allowsCleartext
        return rules
    }

    /// Including subdomains can tighten and loosen at once, so where a doubtful value asks for it, a host must satisfy
    /// both readings. This is the second, or nil if there is no such value.
    var withoutDoubtfulSubdomains: PolicyTables? {
        if exceptions.doubtful.isEmpty, identities.doubtful.isEmpty, trustKitDomains.doubtful.isEmpty,
            domains.doubtful.isEmpty
        {
            return nil
        }
        var tables = self
        tables.exceptions.ignoresDoubtful = true
        tables.identities.ignoresDoubtful = true
        tables.trustKitDomains.ignoresDoubtful = true
        tables.domains.ignoresDoubtful = true
        return tables
    }

    private func statedRules(for host: HostName) -> HostRules {
        var rules = HostRules(host: host)
        let trustKit = trustKitDomains.entry(covering: host)
        let own = domains.entry(covering: host)
        rules.pinSets = identitySets(for: host)
        if let pins = trustKit?.value.pins { rules.pinSets.append(pins) }
        rules.reporting = trustKit?.value.reporting
        if let own { apply(Lineage(of: own, in: domains), to: &rules) }
        if !rules.isPinned, trustKit == nil, own == nil { rules.unlistedRefusal = unlistedRefusal }
        if let entry = clientIdentities.entry(covering: host) {
            rules.clientIdentity = entry.value
            rules.clientIdentitySource = entry.source
        }
        rules.blockedKeys = blockedKeys
        rules.blockedKeysSource = blockedKeysSource
        if let connection = exceptions.entry(covering: host)?.value ?? broadRules(for: host) {
            apply(connection, to: &rules)
        }
        return rules
    }

    private func apply(_ lineage: Lineage, to rules: inout HostRules) {
        if let pins = lineage.own.value.pins { rules.pinSets.append(pins) }
        rules.pinSets += lineage.inheritedPins
        rules.anchors = lineage.nearest { $0.anchors != nil }?.value.anchors
        rules.reporting = lineage.reporting?.adding(rules.reporting) ?? rules.reporting
        if let entry = lineage.nearest(where: { $0.revocationLists != nil }) {
            rules.revocationLists = entry.value.revocationLists ?? []
            rules.revocationListsSource = entry.source
        }
        let stapler = lineage.stapling
        if stapler.value.stapling != .ignore {
            rules.stapling = stapler.value.stapling
            rules.staplingSource = stapler.source
        }
        if let entry = lineage.transparency {
            rules.transparency = transparencyRule(from: entry.source, isReportOnly: entry.value.isReportOnly)
        }
    }

    private func apply(_ connection: ConnectionRules, to rules: inout HostRules) {
        rules.allowsCleartext = connection.allowsCleartext.value
        rules.cleartextSource = source(connection.allowsCleartext.place)
        rules.minimumTLS = connection.minimumTLS.value
        rules.minimumTLSSource = source(connection.minimumTLS.place)
        rules.requiresForwardSecrecy = connection.requiresForwardSecrecy.value
        rules.forwardSecrecySource = source(connection.requiresForwardSecrecy.place)
        // `ReportOnly` speaks for its own entry, and can't excuse what an exception requires.
        if connection.requiresTransparency.value, rules.transparency?.isReportOnly ?? true {
            rules.transparency = transparencyRule(
                from: source(connection.requiresTransparency.place), isReportOnly: false)
        }
    }

    /// Never nil in a policy that has loaded: a demand without a log list is an error.
    private func transparencyRule(from source: RuleSource, isReportOnly: Bool) -> TransparencyRule? {
        guard let settings = transparency?.value else { return nil }
        return TransparencyRule(
            logList: settings.logList, whenStale: settings.whenStale, staleFrom: settings.staleFrom,
            isReportOnly: isReportOnly, source: source)
    }

    private func broadRules(for host: HostName) -> ConnectionRules? {
        if let address = host.address, let range = rangeExceptions.value(covering: address) { return range }
        if let localExemption, host.isLocal { return localExemption }
        return generalExemption ?? cleartextExemption
    }

    /// As on Apple's systems, a parent reaches one level down, and its pins are pooled with the host's own.
    private func identitySets(for host: HostName) -> [PinSet] {
        let exact: Identities? = identities[host]?.value
        let parent: Identities? = host.parent.flatMap { identities[$0] }.flatMap {
            $0.includesSubdomains && identities.reachesSubdomains(from: $0.domain) ? $0.value : nil
        }
        return [pooled(exact?.leaf, parent?.leaf), pooled(exact?.authority, parent?.authority)].compactMap { $0 }
    }

    private func pooled(_ exact: PinSet?, _ parent: PinSet?) -> PinSet? {
        guard let exact, let parent else { return exact ?? parent }
        return PinSet(
            pins: exact.pins + parent.pins, whenPinsExpire: .refuse, isReportOnly: false, domain: exact.domain,
            includesSubdomains: exact.includesSubdomains, source: exact.source)
    }
}
