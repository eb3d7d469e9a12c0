import FoundationEssentials
import PinlatchSupport

/// The names under which unrelated parties get domains of their own, such as `co.uk` and `github.io`.
package struct PublicSuffixList: Sendable {
    private var names: Set<String> = []
    /// For the rule `*.ck`, `ck`.
    private var wildcardParents: Set<String> = []
    /// For the rule `!www.ck`, `www.ck`.
    private var exceptions: Set<String> = []

    /// The list that the system has installed, or nil if it has none that can be read.
    package static let system: PublicSuffixList? = systemPaths.reduce(nil) { found, path in
        found ?? (try? PublicSuffixList(contentsOf: URL(filePath: path)))
    }

    /// Reads a file in the format of `public_suffix_list.dat`.
    ///
    /// - Throws: If the file can't be read, has no rule, or has a line that is no rule.
    package init(contentsOf url: URL) throws(PolicyError) {
        let contents: Data
        do { contents = try Data(readingFile: url) } catch {
            throw PolicyError(file: url.lastPathComponent, message: error.description)
        }
        let advice: String = "give a copy of public_suffix_list.dat"
        let lines: [ArraySlice<UInt8>] = Array(contents).split(
            separator: .ascii("\n"), omittingEmptySubsequences: false)
        for (index, line) in lines.enumerated() {
            // A rule ends at the first white space.
            guard let rule = line.split(maxSplits: 1, whereSeparator: { $0 <= .ascii(" ") }).first,
                !rule.starts(with: "//".utf8), !add(rule)
            else { continue }
            throw PolicyError(file: url.lastPathComponent, line: index + 1, message: "this is no rule; \(advice)")
        }
        guard !names.isEmpty || !wildcardParents.isEmpty else {
            throw PolicyError(file: url.lastPathComponent, message: "it has no rules; \(advice)")
        }
    }

    /// Whether the names directly below `host` belong to unrelated parties.
    ///
    /// That includes the parent of a wildcard rule. A top-level name that the list doesn't know, such as `internal`,
    /// is taken to be private.
    package func contains(_ host: HostName) -> Bool {
        guard !sequence(first: host, next: \.parent).contains(where: { exceptions.contains($0.description) }) else {
            return false
        }
        return names.contains(host.description) || wildcardParents.contains(host.description)
            || host.parent.map { wildcardParents.contains($0.description) } ?? false
    }

    /// Says whether it was a rule.
    private mutating func add(_ rule: ArraySlice<UInt8>) -> Bool {
        let marker: String = ["!", "*."].first { rule.starts(with: $0.utf8) } ?? ""
        guard let text = String(validating: rule.dropFirst(marker.count), as: UTF8.self) else { return false }
        guard let name = (try? HostName(text))?.description else {
            // The list may use letters that are newer than Foundation's tables, and that must not cost the other rules.
            return text.utf8.contains { $0 >= 0x80 }
        }
        switch marker {
        case "!": exceptions.insert(name)
        case "*.": wildcardParents.insert(name)
        default: names.insert(name)
        }
        return true
    }

    private static let systemPaths: [String] = ["/usr/share", "/usr/local/share"].flatMap {
        ["\($0)/publicsuffix/public_suffix_list.dat", "\($0)/publicsuffix/effective_tld_names.dat"]
    }
}
