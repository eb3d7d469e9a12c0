import Foundation
import PinlatchPolicy
import PinlatchSupport

extension PolicyLint {
    /// Examines a policy file. One that can't be read or parsed has an error that says so.
    ///
    /// - Parameters:
    ///   - url: A local file. The files that it names are read relative to its folder.
    ///   - publicSuffixes: The list in which to look up domains that are pinned with their subdomains.
    ///   - now: The time from which pins and CRLs that end soon are warned of.
    public init(contentsOf url: URL, publicSuffixes: PublicSuffixList? = .system, at now: Date = Date()) {
        let plist: Data
        do { plist = try Data(readingFile: url) } catch {
            self.init(PolicyError(file: url.lastPathComponent, message: error.description))
            return
        }
        self.init(
            plist: plist, file: url.lastPathComponent,
            resources: .local(in: url.absoluteURL.deletingLastPathComponent()), suffixes: publicSuffixes, at: now,
            notices: RevocationList.notices)
    }

    /// Examines a property list in memory. Without a `folder`, a relative path in it is an error.
    public init(
        plist: Data, relativeTo folder: URL? = nil, publicSuffixes: PublicSuffixList? = .system, at now: Date = Date()
    ) {
        self.init(
            plist: plist, file: nil, resources: .local(in: folder), suffixes: publicSuffixes, at: now,
            notices: RevocationList.notices)
    }
}
