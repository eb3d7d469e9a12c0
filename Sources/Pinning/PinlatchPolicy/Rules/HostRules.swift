/// Everything that a policy asks of one host.
public struct HostRules: Hashable, Sendable {
    /// The host.
    public let host: HostName
    /// Whether it may be reached over http.
    public internal(set) var allowsCleartext: Bool = false
    /// The oldest version of TLS that it may speak.
    public internal(set) var minimumTLS: TLSProtocolVersion = .tls12
    /// Whether RSA key exchange is ruled out.
    public internal(set) var requiresForwardSecrecy: Bool = true
    /// Where `allowsCleartext` comes from, or nil for the default.
    package internal(set) var cleartextSource: RuleSource?
    /// Where `minimumTLS` comes from, or nil for the default.
    package internal(set) var minimumTLSSource: RuleSource?
    /// Where `requiresForwardSecrecy` comes from, or nil for the default.
    package internal(set) var forwardSecrecySource: RuleSource?
    /// The sets of pins. Every set must hold, from its `appliesFrom` on.
    public internal(set) var pinSets: [PinSet] = []
    /// The only certificates trusted for it, or nil if the system's roots and `AdditionalAnchors` are.
    public internal(set) var anchors: AnchorSet?
    /// The `UnlistedDomains` key, if that refuses this host.
    package internal(set) var unlistedRefusal: RuleSource?
    /// What the client shows if the host asks for a certificate, once the host has passed.
    public internal(set) var clientIdentity: ClientIdentity?
    /// Where `clientIdentity` comes from, or nil if there is none.
    package internal(set) var clientIdentitySource: RuleSource?
    /// The demand for Certificate Transparency, or nil if there is none.
    public internal(set) var transparency: TransparencyRule?
    /// The keys that are refused anywhere on a path.
    public internal(set) var blockedKeys: Set<SPKIHash> = []
    /// Where `blockedKeys` come from, or nil if there are none.
    package internal(set) var blockedKeysSource: RuleSource?
    /// The CRLs that its path is checked against.
    public internal(set) var revocationLists: [RevocationList] = []
    /// Where `revocationLists` come from, or nil if there are none.
    package internal(set) var revocationListsSource: RuleSource?
    /// What is made of a stapled OCSP response.
    public internal(set) var stapling: Stapling = .ignore
    /// Where `stapling` comes from, or nil for the default.
    package internal(set) var staplingSource: RuleSource?
    /// Where its failures are reported, or nil if nowhere.
    package internal(set) var reporting: ReportRule?
    /// Whether `allowsCleartext` comes from anything but an exception that names the host itself.
    package internal(set) var isCleartextBroad: Bool = false
    /// The broad exemption that would have loosened these rules, and is kept from this host.
    package internal(set) var withheldExemption: RuleSource?

    /// Whether it has pins or anchors.
    public var isPinned: Bool { !pinSets.isEmpty || anchors != nil }

    /// Whether it has pins, anchors, transparency, stapling, CRLs or a client identity.
    package var isProtected: Bool { protection != nil }

    /// Where the first of those comes from.
    var protection: RuleSource? {
        let sources = [
            pinSets.first?.source, anchors?.source, transparency?.source, staplingSource, revocationListsSource,
            clientIdentitySource,
        ]
        return sources.lazy.compactMap { $0 }.first
    }
}

extension HostRules {
    /// The entry of `NSExceptionDomains` that would leave this host's rules as they are. An entry inherits nothing, so
    /// a new one has to start from this.
    package var equivalentException: DomainException {
        DomainException(
            allowsInsecureHTTPLoads: allowsCleartext, minimumTLS: minimumTLS,
            requiresForwardSecrecy: requiresForwardSecrecy,
            requiresCertificateTransparency: transparency?.source.keyPath.hasPrefix("Pinlatch") == false)
    }

    /// These rules, with the cleartext, version and key exchange of an exception that names the host itself.
    package func loosened(by exception: DomainException) -> HostRules {
        var rules: HostRules = self
        rules.allowsCleartext = exception.allowsInsecureHTTPLoads
        rules.minimumTLS = exception.minimumTLS
        rules.requiresForwardSecrecy = exception.requiresForwardSecrecy
        rules.minimumTLSSource = nil
        rules.forwardSecrecySource = nil
        rules.isCleartextBroad = false
        rules.withheldExemption = nil
        return rules
    }
}

/// The place in a policy that a rule comes from.
public struct RuleSource: Hashable, Sendable, CustomStringConvertible {
    /// The name of the policy's file, or nil if it came from code or from memory.
    public let file: String?
    let place: Place

    /// The keys that lead to the rule, such as `Pinlatch > Domains > api.example.com`.
    public var keyPath: String { place.keyPath }

    /// The file and the key path.
    public var description: String { file.map { "\($0.excerpt), \(keyPath)" } ?? keyPath }
}
