import FoundationEssentials

/// Which devices a `DeviceVerifier` takes, and for how long their proofs hold.
///
/// Servers that share a store must have the same `maximumAge`, and clocks within `clockSkew` of each other.
public struct VerifierConfiguration: Sendable {
    /// The server's URL as clients write it, with any path that a proxy strips. Signed requests and TPMs need it.
    public var publicURL: URL?
    /// The Apple app whose devices are taken. With nil, none are.
    public var appAttest: AppAttestVerifier?
    /// The TPMs that may enrol. With nil, none may.
    public var endorsements: EndorsementTrust?
    /// How long a challenge may be answered. From a second to a day, as are the next two.
    public var challengeLifetime: Duration = .seconds(300)
    /// How long after it was made a signed request, or a Linux device's assertion, is taken.
    public var maximumAge: Duration = .seconds(300)
    /// How far a device's clock may be ahead of the server's.
    public var clockSkew: Duration = .seconds(60)
    /// The clock. Tests can replace it.
    public var now: @Sendable () -> Date = { Date() }

    /// A configuration with the default times.
    public init(publicURL: URL? = nil, appAttest: AppAttestVerifier? = nil, endorsements: EndorsementTrust? = nil) {
        self.publicURL = publicURL
        self.appAttest = appAttest
        self.endorsements = endorsements
    }
}
