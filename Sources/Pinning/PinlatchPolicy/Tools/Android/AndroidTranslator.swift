import FoundationEssentials
import PinlatchSupport

/// Writes Android's configs as a policy. Both take the most specific entry alone, so each host gets one entry with all
/// that it inherits.
final class AndroidTranslator {
    /// The rules of one config, as far as a policy can hold them.
    struct Rules {
        var entries: [PlistValue.Entry] = []
        var kinds: [DroppedRule.Kind] = []
        /// A lower bound on the size of `entries` as XML.
        var size: Int = 0
        var pinsEnd = Date.distantFuture
        var isReportOnly = false
        var allowsCleartext: Bool
        let statesCleartext: Bool

        /// The parent's rules that these lack, or have in a weaker form.
        func lifted(from parent: Rules) -> [DroppedRule.Kind] {
            let hasWeakerPins = pinsEnd < parent.pinsEnd || (isReportOnly && !parent.isReportOnly)
            return parent.kinds.filter { !kinds.contains($0) || ($0 == .pins && hasWeakerPins) }
        }
    }

    let base: AndroidConfig
    /// The base's own certificates, if no host would gain by them what Android denies it.
    let additionalAnchors: [X509Certificate]
    let log: FindingLog
    private let configs: [AndroidConfig]
    private var said: Set<[String]> = []
    private var table: DomainTable<Rules> = .init()
    private var hosts: [HostName] = []

    init(base: AndroidConfig, log: FindingLog) {
        self.base = base
        self.log = log
        configs = base.children.flatMap { $0.flattened(under: base) }
        let trust: AndroidConfig.Trust = base.trust ?? .platformDefault
        let someTrustLess: Bool = configs.contains { $0.trust?.certificates.isEmpty == true }
        additionalAnchors = trust.hasSystemRoots && !someTrustLess ? trust.certificates : []
    }

    /// The policy, which means nothing if an error was logged.
    func policy(logList: Data?) -> PlistValue {
        for config in configs { add(config) }
        let listed: [DomainTable<Rules>.Entry] = hosts.compactMap { table[$0] }
        if listed.reduce(0, { $0 + $1.value.size }) > PolicyLimits.bytes {
            log.error(at: .root, "the policy would pass the limit of \(PolicyLimits.bytes.byteSize); list fewer hosts")
        }
        var own: [PlistValue.Entry] = [.dictionary("Domains", listed.map(domainEntry))] + baseEntries()
        if let demand = configs.first(where: \.isTransparent)?.requiresTransparency {
            if let logList {
                own.append(.dictionary("CertificateTransparency", [.entry("LogList", .data([UInt8](logList)))]))
            } else {
                log.error(at: demand.place, "needs a log list, which Android has built in; give one with --log-list")
            }
        }
        let security: [PlistValue.Entry] = transportSecurity(for: listed)
        return PlistValue(
            .dictionary(
                (security.isEmpty ? [] : [.dictionary("NSAppTransportSecurity", security)])
                    + [.dictionary("Pinlatch", own)]))
    }

    /// Notes a difference once, however many configs inherit its cause.
    func note(at place: Place, _ message: String) {
        if said.insert(["\(place.line ?? 0)", message]).inserted { log.warning(at: place, message) }
    }

    private func add(_ config: AndroidConfig) {
        let rules: Rules = rules(of: config)
        let onlyLoosens: Bool = rules.kinds.isEmpty && rules.allowsCleartext
        for domain in config.domains {
            do {
                let host = try HostName(domain.name)
                let earlier: DomainTable<Rules>.Entry? = table.insert(
                    DomainTable.Entry(
                        domain: host, includesSubdomains: domain.includesSubdomains,
                        source: RuleSource(file: nil, place: domain.place), value: rules))
                if let line = earlier?.source.place.line {
                    log.error(at: domain.place, "\(host) is also named on line \(line); keep one of the two")
                } else {
                    hosts.append(host)
                }
            } catch {
                if onlyLoosens {
                    log.warning(at: domain.place, "left out: \(error)")
                } else {
                    log.error(at: domain.place, error.description)
                }
            }
        }
    }

    private func domainEntry(_ host: DomainTable<Rules>.Entry) -> PlistValue.Entry {
        var entries: [PlistValue.Entry] =
            (host.includesSubdomains ? [.flag("IncludesSubdomains")] : []) + host.value.entries
        if let parent = table.entry(above: host.domain) {
            let lost = host.value.lifted(from: parent.value).map(\.rawValue)
            if !lost.isEmpty {
                entries.append(.flag("InsecureDropsParentRules"))
                note(
                    at: host.source.place,
                    "\(host.domain) goes without the \(lost.joined(separator: " and ")) of \(parent.domain), so its "
                        + "entry has InsecureDropsParentRules; on Android the most specific <domain> decides alone")
            }
        }
        return .dictionary(host.domain.description, entries)
    }

    private func transportSecurity(for listed: [DomainTable<Rules>.Entry]) -> [PlistValue.Entry] {
        // Off is the default of every app that targets API level 28 or later.
        let isOpen: Bool = base.allowsCleartext ?? false
        let exceptions: [PlistValue.Entry] = listed.filter {
            let isOpenAbove = table.entry(above: $0.domain)?.value.allowsCleartext ?? isOpen
            return $0.value.allowsCleartext != isOpenAbove || ($0.value.allowsCleartext && $0.value.statesCleartext)
        }.map {
            .dictionary(
                $0.domain.description,
                ($0.includesSubdomains ? [.flag("NSIncludesSubdomains")] : [])
                    + [.entry("NSExceptionAllowsInsecureHTTPLoads", .boolean($0.value.allowsCleartext))])
        }
        return exceptions.isEmpty ? [] : [.dictionary("NSExceptionDomains", exceptions)]
    }
}

extension PlistValue.Entry {
    static func entry(_ key: String, _ content: PlistValue.Content) -> Self {
        Self(key: key, value: PlistValue(content))
    }

    static func flag(_ key: String) -> Self { entry(key, .boolean(true)) }

    static func dictionary(_ key: String, _ entries: [Self]) -> Self { entry(key, .dictionary(entries)) }

    static func array(_ key: String, _ items: [PlistValue.Content]) -> Self {
        entry(key, .array(items.map { PlistValue($0) }))
    }
}
