import Foundation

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
    var exceptions: DomainTable<ConnectionRules> = DomainTable()
    var rangeExceptions: RangeTable<ConnectionRules> = RangeTable()
    var localExemption: ConnectionRules?
    var generalExemption: ConnectionRules?
    var identities: DomainTable<Identities> = DomainTable()
    var trustKitDomains: DomainTable<Requirements> = DomainTable()
    var domains: DomainTable<Requirements> = DomainTable()
    /// Apart from `domains`: these are the secrets of one installation, and the rest of a policy may be published.
    var clientIdentities: DomainTable<ClientIdentity> = DomainTable()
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
        var rules: HostRules = HostRules(host: host)
        let trustKit: DomainTable<Requirements>.Entry? = trustKitDomains.entry(covering: host)
        let own: DomainTable<Requirements>.Entry? = domains.entry(covering: host)
        rules.pinSets = identitySets(for: host)
        if let pins = trustKit?.value.pins { rules.pinSets.append(pins) }
        if let pins = own?.value.pins { rules.pinSets.append(pins) }
        rules.anchors = own?.value.anchors
        rules.reporting = own?.value.reporting?.adding(trustKit?.value.reporting) ?? trustKit?.value.reporting
        if !rules.isPinned, trustKit == nil, own == nil { rules.unlistedRefusal = unlistedRefusal }
        if let entry = clientIdentities.entry(covering: host) {
            (rules.clientIdentity, rules.clientIdentitySource) = (entry.value, entry.source)
        }
        (rules.blockedKeys, rules.blockedKeysSource) = (blockedKeys, blockedKeysSource)
        if let own, let lists = own.value.revocationLists {
            (rules.revocationLists, rules.revocationListsSource) = (lists, own.source)
        }
        if let own, own.value.stapling != .ignore {
            (rules.stapling, rules.staplingSource) = (own.value.stapling, own.source)
        }
        if let own, own.value.requiresTransparency {
            rules.transparency = transparencyRule(from: own.source, isReportOnly: own.value.isReportOnly)
        }

        let exception: DomainTable<ConnectionRules>.Entry? = exceptions.entry(covering: host)
        guard let connection = exception?.value ?? broadRules(for: host) else { return rules }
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

        // http would go around the pins, so a rule that is broader than the pinning entry can't allow it.
        var pinning: [(domain: HostName, source: RuleSource)] = rules.pinSets.map { ($0.domain, $0.source) }
        if let own, let anchors = own.value.anchors { pinning.append((own.domain, anchors.source)) }
        let reach: Int = exception?.domain.description.utf8.count ?? 0
        if rules.allowsCleartext, let narrower = pinning.first(where: { $0.domain.description.utf8.count > reach }) {
            rules.allowsCleartext = false
            rules.cleartextSource = narrower.source
        }
        return rules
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
        return generalExemption
    }

    /// As on Apple's systems, a parent reaches one level down, and its pins are pooled with the host's own.
    private func identitySets(for host: HostName) -> [PinSet] {
        let exact: Identities? = identities[host]?.value
        let parent: Identities? = host.parent.flatMap { identities[$0] }.flatMap {
            $0.includesSubdomains ? $0.value : nil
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
