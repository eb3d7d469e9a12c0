import Foundation

/// How each host must be reached. A policy is checked when it is made, and never changes.
///
/// `PinlatchTrust` adds the initializers that read a property list.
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
    ///   - now: The time from which pins that end soon are warned of.
    /// - Throws: Every mistake, at once.
    public init(
        domains: DomainEntries<DomainPolicy> = [:],
        appTransportSecurity: AppTransportSecurity = AppTransportSecurity(),
        additionalAnchors: [X509Certificate] = [], unlistedDomains: UnlistedDomains = .allow,
        clientIdentities: DomainEntries<DomainIdentity> = [:], blockedKeys: [SPKIHash] = [],
        certificateTransparency: CertificateTransparency? = nil, at now: Date = Date()
    ) throws(PolicyError) {
        let builder: PolicyBuilder = PolicyBuilder(file: nil, now: now)
        let root: Place = Place.root.key("Pinlatch")
        builder.add(appTransportSecurity)
        builder.add(domains, at: root.key("Domains"))
        builder.setAdditionalAnchors(additionalAnchors, at: root.key("AdditionalAnchors"))
        builder.setUnlistedDomains(unlistedDomains, at: root.key("UnlistedDomains"))
        builder.add(clientIdentities: clientIdentities)
        builder.add(blockedKeys: blockedKeys, at: root.key("BlockedKeys"))
        if let certificateTransparency {
            builder.setTransparency(certificateTransparency, at: root.key("CertificateTransparency"))
        }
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
        let builder: PolicyBuilder = PolicyBuilder(file: nil, now: now)
        builder.tables.clientIdentities = storage.tables.clientIdentities
        builder.add(clientIdentities: clientIdentities)
        let added: TransportPolicy = try builder.finish()
        var tables: PolicyTables = storage.tables
        tables.clientIdentities = added.storage.tables.clientIdentities
        return TransportPolicy(tables: tables, warnings: warnings + added.warnings)
    }

    /// The rules for a host. The cost depends on the host's labels, not on the size of the policy.
    public func rules(for host: HostName) -> HostRules { storage.tables.rules(for: host) }

    /// The default rules, with only what this policy trusts or blocks for every host.
    package var ordinary: TransportPolicy {
        let own: PolicyTables = storage.tables
        var tables: PolicyTables = PolicyTables(file: own.file)
        (tables.additionalAnchors, tables.additionalAnchorsSource) = (
            own.additionalAnchors, own.additionalAnchorsSource
        )
        (tables.blockedKeys, tables.blockedKeysSource) = (own.blockedKeys, own.blockedKeysSource)
        return TransportPolicy(tables: tables, warnings: [])
    }

    package func droppedRules(for host: HostName) -> [DroppedRule] { storage.tables.droppedRules(for: host) }

    /// Where the log list and `WhenStale` come from, or nil if there is no list.
    package var logListSource: RuleSource? { storage.tables.transparency.map { storage.tables.source($0.place) } }

    /// The certificates trusted beside the system's roots, for hosts that have no anchors of their own.
    public var additionalAnchors: [X509Certificate] { storage.tables.additionalAnchors }

    /// Where `additionalAnchors` come from, or nil if there are none.
    public var additionalAnchorsSource: RuleSource? { storage.tables.additionalAnchorsSource }

    /// The mistakes and risks that did not stop the policy from loading.
    public var warnings: [PolicyFinding] { storage.warnings }
}
