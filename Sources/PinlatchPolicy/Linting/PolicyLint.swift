import Foundation

/// Everything that is wrong or risky in a policy, whether or not it loads.
///
/// It has the findings of loading, and warnings about how far pins reach and when CRLs end, which loading doesn't look for.
/// `PinlatchTrust` adds the initializers.
public struct PolicyLint: Sendable {
    /// The errors and warnings, in the order of their lines.
    public let findings: [PolicyFinding]
    /// The domains that are pinned with their subdomains, and were not looked up for want of a public suffix list.
    public let uncheckedDomains: [HostName]

    /// Whether the policy fails to load.
    public var hasErrors: Bool { findings.contains { $0.severity == .error } }

    package init(_ error: PolicyError) {
        (findings, uncheckedDomains) = (error.findings, [])
    }

    /// `notices` says which of a host's CRLs are about to go stale, since this module can't read one.
    package init(
        plist: Data, file: String?, resources: PolicyResources, suffixes: PublicSuffixList?, at now: Date,
        notices: ([RevocationList], Date) -> [String]
    ) {
        let root: PlistValue
        do { root = try PlistValue(policy: plist, file: file) } catch {
            self.init(error)
            return
        }
        let builder: PolicyBuilder = PolicyBuilder(file: file, now: now)
        PolicyReader(builder: builder, resources: resources).readRoot(Field(root: root))
        let reach: SubdomainReach = SubdomainReach(of: builder.tables, readFrom: root)
        reach.warnOfOneLevelPins(in: builder.log)
        if let suffixes { reach.warn(of: suffixes, in: builder.log) }
        builder.warnOfRevocationLists(in: root, notices: notices)
        // The last checks add to the log too, which holds all that the error would.
        _ = try? builder.finish()
        self.init(findings: builder.log.findings, uncheckedDomains: suffixes == nil ? reach.domains : [])
    }

    private init(findings: [PolicyFinding], uncheckedDomains: [HostName]) {
        (self.findings, self.uncheckedDomains) = (findings, uncheckedDomains)
    }
}
