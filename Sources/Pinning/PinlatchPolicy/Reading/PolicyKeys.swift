/// The keys that each dictionary of a policy may hold, for telling a misspelt key from a misplaced one.
struct PolicyKeys {
    /// Where these keys belong, in words.
    let home: String
    let names: [String]

    static let root: PolicyKeys = .init(
        home: "at the top level", names: ["NSAppTransportSecurity", "TSKConfiguration", "Pinlatch"])

    /// The keys whose presence cancels `NSAllowsArbitraryLoads`.
    static let overriders: [String] = [
        "NSAllowsLocalNetworking", "NSAllowsArbitraryLoadsInWebContent", "NSAllowsArbitraryLoadsForMedia",
        "NSAllowsArbitraryLoadsInMedia",
    ]
    static let transportSecurity: PolicyKeys = .init(
        home: "directly under NSAppTransportSecurity",
        names: ["NSExceptionDomains", "NSPinnedDomains", "NSAllowsArbitraryLoads", "NSRequiresNIAPTLSPackageVersion"]
            + overriders)
    static let exception: PolicyKeys = .init(
        home: "in a domain's entry under NSAppTransportSecurity > NSExceptionDomains",
        names: [
            "NSIncludesSubdomains", "NSExceptionAllowsInsecureHTTPLoads", "NSExceptionMinimumTLSVersion",
            "NSExceptionRequiresForwardSecrecy", "NSRequiresCertificateTransparency",
            "NSExceptionRequiresNIAPTLSPackageVersion",
        ])
    static let pinnedDomain: PolicyKeys = .init(
        home: "in a domain's entry under NSAppTransportSecurity > NSPinnedDomains",
        names: ["NSIncludesSubdomains", "NSPinnedLeafIdentities", "NSPinnedCAIdentities"])
    static let identity: PolicyKeys = .init(
        home: "in a dictionary in a list of pins", names: ["SPKI-SHA256-BASE64"])

    static let trustKit: PolicyKeys = .init(
        home: "directly under TSKConfiguration",
        names: ["TSKPinnedDomains", "TSKSwizzleNetworkDelegates", "TSKIgnorePinningForUserDefinedTrustAnchors"])
    static let trustKitDomain: PolicyKeys = .init(
        home: "in a domain's entry under TSKConfiguration > TSKPinnedDomains",
        names: [
            "TSKPublicKeyHashes", "TSKIncludeSubdomains", "TSKEnforcePinning", "TSKExpirationDate", "TSKReportUris",
            "TSKExcludeSubdomainFromParentPolicy", "kSKExcludeSubdomainFromParentPolicy", "TSKPublicKeyAlgorithms",
            "TSKDisableDefaultReportUri", "TSKAdditionalTrustAnchors",
        ])

    static let pinlatch: PolicyKeys = .init(
        home: "directly under Pinlatch",
        names: [
            "FormatVersion", "Domains", "UnlistedDomains", "AdditionalAnchors", "ClientIdentities", "BlockedKeys",
            "CertificateTransparency", "Updates", "Serial", "Expires", "InsecureAllowsCleartext",
        ])
    static let domain: PolicyKeys = .init(
        home: "in a domain's entry under Pinlatch > Domains",
        names: [
            "IncludesSubdomains", "Anchors", "Pins", "WhenPinsExpire", "ReportOnly", "InsecureDropsParentRules",
            "ReportURLs", "RequiresCertificateTransparency", "RevocationLists", "Stapling",
        ])
    static let transparency: PolicyKeys = .init(
        home: "under Pinlatch > CertificateTransparency", names: ["LogList", "WhenStale", "LogListDate"])
    static let updates: PolicyKeys = .init(
        home: "under Pinlatch > Updates", names: ["URL", "SigningKeys", "Threshold"])
    static let pin: PolicyKeys = .init(
        home: "in a dictionary in Pins",
        names: ["SPKI-SHA256-BASE64", "Certificate", "Position", "NotBefore", "NotAfter"])
    static let anchor: PolicyKeys = .init(
        home: "in a dictionary in Anchors", names: ["Certificate", "NotBefore", "NotAfter"])
    static let clientIdentity: PolicyKeys = .init(
        home: "in a host's entry under Pinlatch > ClientIdentities",
        names: ["Certificate", "PrivateKey", "IncludesSubdomains"])

    /// One of the app's own dictionaries.
    static let nowhere: PolicyKeys = .init(home: "nowhere", names: [])

    private static let all: [PolicyKeys] = [
        root, transportSecurity, exception, pinnedDomain, identity, trustKit, trustKitDomain, pinlatch, domain, pin,
        clientIdentity, transparency, updates,
    ]

    /// What is wrong with a key that doesn't belong among these, and what to write.
    func advice(for key: String) -> String {
        let spelling = Spelling(key)
        let owner: PolicyKeys? = Self.all.first { $0.names.contains(key) }
        let near: String? = spelling.nearest(in: names)
        if let owner {
            return "this key belongs \(owner.home); " + (near.map { "did you mean \($0)?" } ?? "move it there")
        }
        if let near { return "unknown key; did you mean \(near)?" }
        for other in Self.all {
            guard let near = spelling.nearest(in: other.names) else { continue }
            return "unknown key; did you mean \(near), which belongs \(other.home)?"
        }
        return "unknown key; the keys here are \(names.joined(separator: ", "))"
    }
}
