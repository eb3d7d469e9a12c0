import FoundationEssentials
import PinlatchSupport

/// Everything that is wrong or risky in a policy, whether or not it loads.
///
/// It has the findings of loading, and warnings about how far pins reach, when CRLs end and what would strand an app,
/// which loading doesn't look for.
public struct PolicyLint: Sendable {
    /// The errors and warnings, in the order of their lines.
    public let findings: [PolicyFinding]
    /// The domains that are pinned with their subdomains, and were not looked up for want of a public suffix list.
    package let uncheckedDomains: [HostName]

    /// Whether the policy fails to load.
    public var hasErrors: Bool { findings.contains { $0.severity == .error } }

    fileprivate init(_ error: PolicyError) {
        findings = error.findings
        uncheckedDomains = []
    }

    fileprivate init(
        plist: Data, file: String?, access: FileAccess, suffixes: PublicSuffixList?, at now: Date
    ) {
        let root: PlistValue
        do { root = try PlistValue(policy: plist, file: file) } catch {
            self.init(error)
            return
        }
        let builder = PolicyBuilder(file: file, now: now)
        PolicyReader(builder: builder, access: access).readRoot(Field(root: root))
        let reach = SubdomainReach(of: builder.tables, readFrom: root)
        reach.warnOfOneLevelPins(in: builder.log)
        if let suffixes { reach.warn(of: suffixes, in: builder.log) }
        builder.warnOfRevocationLists(in: root)
        var risks = StrandingRisks(of: builder.tables, log: builder.log, at: now)
        risks.warn(in: root)
        // The last checks add to the log too, which holds all that the error would.
        _ = try? builder.finish()
        self.init(findings: builder.log.findings, uncheckedDomains: suffixes == nil ? reach.domains : [])
    }

    private init(findings: [PolicyFinding], uncheckedDomains: [HostName]) {
        self.findings = findings
        self.uncheckedDomains = uncheckedDomains
    }
}

extension PolicyLint {
    /// Examines a policy file. One that can't be read or parsed has an error that says so.
    ///
    /// - Parameters:
    ///   - url: A local file. The files that it names are read relative to its folder.
    ///   - now: The time from which pins and CRLs that end soon are warned of.
    public init(contentsOf url: URL, at now: Date = Date()) {
        self.init(contentsOf: url, publicSuffixes: .system, at: now)
    }

    /// `publicSuffixes` is the list in which to look up domains that are pinned with their subdomains.
    package init(contentsOf url: URL, publicSuffixes: PublicSuffixList?, at now: Date = Date()) {
        let plist: Data
        do { plist = try Data(readingFile: url) } catch {
            self.init(PolicyError(file: url.lastPathComponent, message: error.description))
            return
        }
        self.init(
            plist: plist, file: url.lastPathComponent,
            access: .local(in: url.absoluteURL.deletingLastPathComponent()), suffixes: publicSuffixes, at: now)
    }

    /// Examines a property list in memory. Without a `folder`, a relative path in it is an error.
    package init(
        plist: Data, relativeTo folder: URL? = nil, publicSuffixes: PublicSuffixList? = .system, at now: Date = Date()
    ) {
        self.init(
            plist: plist, file: nil, access: .local(in: folder), suffixes: publicSuffixes, at: now)
    }
}
