/// An entry of `Pinlatch > ClientIdentities`: the identity that a host may be shown.
public struct DomainIdentity: Hashable, Sendable {
    /// The certificate and key.
    public var identity: ClientIdentity
    /// Whether subdomains at any depth get it too, unless a nearer entry covers them.
    public var includesSubdomains: Bool

    /// Makes an entry.
    public init(_ identity: ClientIdentity, includesSubdomains: Bool = false) {
        self.identity = identity
        self.includesSubdomains = includesSubdomains
    }
}
