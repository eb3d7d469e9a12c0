import FoundationEssentials

/// A path from a server's certificate to a trusted one, with good signatures, dates, keys and name.
///
/// Its one initializer runs those checks, so a pin or a custom check can't be shown anything less.
public struct ValidatedChain: Sendable {
    /// The host that the leaf was checked for.
    public let host: HostName
    /// The server's own certificate.
    public let leaf: X509Certificate
    /// The path, from the leaf to the anchor. The server need not have sent the anchor.
    public let certificates: [X509Certificate]

    let members: [PathMember]

    init(validating path: CandidatePath, for host: HostName, at now: Date, securityLevel: Int) throws(Refusal) {
        try path.checkIssuance(for: host)
        try path.checkProfile(for: host)
        try path.checkExclusions(of: host)
        try path.checkDates(for: host, at: now)
        try path.checkKeys(for: host)
        try path.checkSignatureHashes(for: host)
        try path.checkStrength(for: host, atLevel: securityLevel)
        try path.checkName(host)
        self.host = host
        leaf = path.leaf.value
        members = path.members
        certificates = members.map(\.value)
    }

    var evidence: Evidence { Evidence("verified chain", chain: certificates) }
}
