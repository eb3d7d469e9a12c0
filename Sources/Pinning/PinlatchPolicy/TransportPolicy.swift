import FoundationEssentials

/// How each host must be reached. A policy is checked when it is made, and never changes.
public struct TransportPolicy: Sendable {
    private final class Storage: Sendable {
        let tables: PolicyTables
        let warnings: [PolicyFinding]

        init(tables: PolicyTables, warnings: [PolicyFinding]) {
            self.tables = tables
            self.warnings = warnings
        }
    }

    private let storage: Storage

    /// The defaults: https only, TLS 1.2 or later with forward secrecy, the system's roots and no pins.
    public init() {
        self.init(tables: PolicyTables(file: nil), warnings: [])
    }

    /// Builds a policy in code, with the checks that a property list gets.
    ///
    /// - Parameters:
    ///   - domains: Pins and anchors by host name or IP address.
    ///   - appTransportSecurity: Apple's keys.
    ///   - additionalAnchors: Certificates trusted beside the system's roots.
    ///   - unlistedDomains: What happens to a host with no pin and no entry in `domains`.
    ///   - clientIdentities: The client's certificate for each host that may have one.
    ///   - blockedKeys: Keys that are refused anywhere on a path, for every host.
    ///   - certificateTransparency: The log list, which is needed if any host requires Certificate Transparency.
    ///   - updates: Where signed updates come from, and who may sign them.
    ///   - serial: The number that an update must exceed.
    ///   - now: The time from which pins that end soon are warned of.
    /// - Throws: Every mistake, at once.
    public init(
        domains: DomainEntries<DomainPolicy> = [:],
        appTransportSecurity: AppTransportSecurity = AppTransportSecurity(),
        additionalAnchors: [X509Certificate] = [], unlistedDomains: UnlistedDomains = .allow,
        clientIdentities: DomainEntries<DomainIdentity> = [:], blockedKeys: [SPKIHash] = [],
        certificateTransparency: CertificateTransparency? = nil, updates: UpdateSource? = nil, serial: Int = 0,
        at now: Date = Date()
    ) throws(PolicyError) {
        let builder = PolicyBuilder(file: nil, now: now)
        let root = Place.root.key("Pinlatch")
        builder.add(appTransportSecurity)
        builder.add(domains, at: root.key("Domains"))
        builder.setAdditionalAnchors(additionalAnchors, at: root.key("AdditionalAnchors"))
        builder.setUnlistedDomains(unlistedDomains, at: root.key("UnlistedDomains"))
        builder.add(clientIdentities: clientIdentities)
        builder.add(blockedKeys: blockedKeys, at: root.key("BlockedKeys"))
        if let certificateTransparency {
            builder.setTransparency(certificateTransparency, at: root.key("CertificateTransparency"))
        }
        if let updates { builder.add(updates, at: root.key("Updates")) }
        builder.setSerial(serial, at: root.key("Serial"))
        self = try builder.finish()
    }

    init(tables: PolicyTables, warnings: [PolicyFinding]) {
        storage = Storage(tables: tables, warnings: warnings)
    }

    /// This policy with more client identities, such as one that needs a passphrase and so can't be in a file.
    ///
    /// - Throws: If a host is malformed, or already has an identity of its own.
    public func adding(clientIdentities: DomainEntries<DomainIdentity>, at now: Date = Date()) throws(PolicyError)
        -> TransportPolicy
    {
        let builder = PolicyBuilder(file: nil, now: now)
        builder.tables.clientIdentities = storage.tables.clientIdentities
        builder.add(clientIdentities: clientIdentities)
        let added: TransportPolicy = try builder.finish()
        var tables: PolicyTables = storage.tables
        tables.clientIdentities = added.storage.tables.clientIdentities
        return TransportPolicy(tables: tables, warnings: warnings + added.warnings)
    }

    /// This policy with another identity in the entry of `ClientIdentities` that has this name.
    package func replacing(clientIdentity identity: ClientIdentity, for host: String) throws(PolicyError)
        -> TransportPolicy
    {
        var tables: PolicyTables = storage.tables
        guard let old = (try? HostName(host)).flatMap({ tables.clientIdentities[$0] }) else {
            throw PolicyError(
                file: tables.file,
                message:
                    "ClientIdentities has no entry for \(host.quoted); name the entry as the policy does, or add one")
        }
        _ = tables.clientIdentities.insert(
            DomainTable.Entry(
                domain: old.domain, includesSubdomains: old.includesSubdomains, source: old.source, value: identity))
        return TransportPolicy(tables: tables, warnings: warnings)
    }

    /// The rules for a host. The cost depends on the host's labels, not on the size of the policy.
    public func rules(for host: HostName) -> HostRules { storage.tables.rules(for: host) }

    /// The default rules, with only what this policy trusts or blocks for every host.
    package var ordinary: TransportPolicy {
        let own: PolicyTables = storage.tables
        var tables = PolicyTables(file: own.file)
        tables.additionalAnchors = own.additionalAnchors
        tables.additionalAnchorsSource = own.additionalAnchorsSource
        tables.blockedKeys = own.blockedKeys
        tables.blockedKeysSource = own.blockedKeysSource
        return TransportPolicy(tables: tables, warnings: [])
    }

    /// The rules for a server of updates or reports: `ordinary`, and the host's own anchors are trusted as well. Their
    /// windows are left out, since an anchor that has ended is one of the things that an update repairs.
    package func service(for host: HostName) -> TransportPolicy {
        guard let own = rules(for: host).anchors else { return ordinary }
        var tables: PolicyTables = ordinary.storage.tables
        tables.additionalAnchors += own.anchors.map(\.certificate)
        tables.additionalAnchorsSource = own.source
        return TransportPolicy(tables: tables, warnings: [])
    }

    /// This policy with the client identities of another in place of its own.
    func withClientIdentities(of other: TransportPolicy) -> TransportPolicy {
        var tables: PolicyTables = storage.tables
        tables.clientIdentities = other.storage.tables.clientIdentities
        return TransportPolicy(tables: tables, warnings: warnings)
    }

    package func droppedRules(for host: HostName) -> [DroppedRule] {
        (storage.tables.withoutDoubtfulSubdomains ?? storage.tables).droppedRules(for: host)
    }

    /// Where the log list and `WhenStale` come from, or nil if there is no list.
    package var logListSource: RuleSource? { storage.tables.transparency.map { storage.tables.source($0.place) } }

    /// The certificates trusted beside the system's roots, for hosts that have no anchors of their own.
    public var additionalAnchors: [X509Certificate] { storage.tables.additionalAnchors }

    /// Where `additionalAnchors` come from, or nil if there are none.
    package var additionalAnchorsSource: RuleSource? { storage.tables.additionalAnchorsSource }

    /// Where signed updates come from, or nil if the policy takes none.
    public var updates: UpdateSource? { storage.tables.updates }

    /// The number that an update must exceed. The default is 0.
    public var serial: Int { storage.tables.serial }

    /// The time from which this policy is no longer accepted as an update. Once in force, it stays so past that time.
    public var expires: Date? { storage.tables.expires }

    /// The mistakes and risks that did not stop the policy from loading.
    public var warnings: [PolicyFinding] { storage.warnings }
}
