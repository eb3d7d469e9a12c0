/// The keys of `NSAppTransportSecurity`.
///
/// Only an exception that names it loosens a host with pins, anchors, transparency, stapling, CRLs or a client identity.
public struct AppTransportSecurity: Sendable {
    /// `NSExceptionDomains`, by host name, IP address or CIDR range.
    public var exceptions: DomainEntries<DomainException>
    /// Whether local hosts may use http, TLS 1.0 and RSA key exchange. The default, nil, leaves the key out.
    public var allowsLocalNetworking: Bool?
    /// Whether every host without an exception may. As in a property list, it has no effect unless
    /// `allowsLocalNetworking` is nil. The default is false.
    public var allowsArbitraryLoads: Bool
    /// `NSPinnedDomains`.
    public var pinnedDomains: DomainEntries<PinnedDomain>

    /// Makes the settings. With no arguments they change nothing.
    public init(
        exceptions: DomainEntries<DomainException> = [:], allowsLocalNetworking: Bool? = nil,
        allowsArbitraryLoads: Bool = false, pinnedDomains: DomainEntries<PinnedDomain> = [:]
    ) {
        self.exceptions = exceptions
        self.allowsLocalNetworking = allowsLocalNetworking
        self.allowsArbitraryLoads = allowsArbitraryLoads
        self.pinnedDomains = pinnedDomains
    }
}

/// An entry of `NSExceptionDomains`. It inherits nothing from a parent or from the global keys.
public struct DomainException: Hashable, Sendable {
    /// Whether http is allowed. It changes nothing about https. The default is false.
    public var allowsInsecureHTTPLoads: Bool
    /// The oldest version of TLS allowed. The default is 1.2.
    public var minimumTLS: TLSProtocolVersion
    /// Whether RSA key exchange is ruled out. The default is true.
    public var requiresForwardSecrecy: Bool
    /// Whether the entry covers subdomains at any depth, unless a nearer entry does. The default is false.
    public var includesSubdomains: Bool
    /// Whether the certificate must have been logged. The policy then needs a log list. The default is false.
    public var requiresCertificateTransparency: Bool

    /// Makes an exception.
    public init(
        allowsInsecureHTTPLoads: Bool = false, minimumTLS: TLSProtocolVersion = .tls12,
        requiresForwardSecrecy: Bool = true, includesSubdomains: Bool = false,
        requiresCertificateTransparency: Bool = false
    ) {
        self.allowsInsecureHTTPLoads = allowsInsecureHTTPLoads
        self.minimumTLS = minimumTLS
        self.requiresForwardSecrecy = requiresForwardSecrecy
        self.requiresCertificateTransparency = requiresCertificateTransparency
        self.includesSubdomains = includesSubdomains
    }
}

/// An entry of `NSPinnedDomains`. It needs at least one of the two lists; if it has both, both must match.
public struct PinnedDomain: Hashable, Sendable {
    /// Keys, one of which must be the server's own.
    public var leafIdentities: [SPKIHash]?
    /// Keys, one of which must be above the server's on the verified chain.
    public var caIdentities: [SPKIHash]?
    /// Whether the entry covers subdomains. As on Apple's systems, it reaches one level only. The default is false.
    public var includesSubdomains: Bool

    /// Makes an entry.
    public init(leafIdentities: [SPKIHash]? = nil, caIdentities: [SPKIHash]? = nil, includesSubdomains: Bool = false) {
        self.leafIdentities = leafIdentities
        self.caIdentities = caIdentities
        self.includesSubdomains = includesSubdomains
    }
}
