import FoundationEssentials

/// Where signed updates come from, and who may sign them: `Pinlatch > Updates`.
public struct UpdateSource: Hashable, Sendable {
    /// The https URL of the update. An update must give the same one, which ties it to this app.
    public var url: URL
    /// The keys, any one of which may sign an update.
    public var signingKeys: [UpdatePublicKey]

    /// Makes a source. It is checked when a policy is made with it.
    public init(url: URL, signingKeys: [UpdatePublicKey]) {
        self.url = url
        self.signingKeys = signingKeys
    }
}
