import FoundationEssentials
import PinlatchOpenSSL
import PinlatchSupport

/// A policy as one line for each thing that it says, so that two can be compared. Order and spelling don't count, and
/// nor does what an update can't change.
package struct PolicyOutline {
    package let policy: TransportPolicy
    package private(set) var lines: [String] = []
    private var readings: [Place: PolicyFiles.Reading] = [:]

    package init(contentsOf url: URL, at now: Date) throws(PolicyError) {
        try self.init(plist: Data(policyAt: url), file: url.lastPathComponent, access: .beside(url), at: now)
    }

    package init(plist: Data, file: String?, access: FileAccess, at now: Date) throws(PolicyError) {
        let draft = try UpdateDraft(plist: plist, file: file, access: access, at: now)
        let root = Field(root: try PlistValue(policy: draft.payload, file: file))
        var readings: [Place: PolicyFiles.Reading] = [:]
        let reader = PolicyReader(builder: PolicyBuilder(file: file, now: now), access: .inlineOnly, purpose: .signing)
        reader.files.onReading = { readings[$0] = $1 }
        reader.readRoot(root)
        policy = draft.policy
        self.readings = readings
        lines = statements(of: root, under: "").withoutRepeats.map(\.printable)
    }

    /// Each line that only one of the two has, after a minus or a plus.
    package func changes(to next: PolicyOutline) -> [String] {
        let old = Set(lines)
        let new = Set(next.lines)
        return lines.filter { !new.contains($0) }.map { "- " + $0 }
            + next.lines.filter { !old.contains($0) }.map { "+ " + $0 }
    }

    private func statements(of field: Field, under path: String) -> [String] {
        guard let entries = field.value.entries, !entries.isEmpty else {
            return values(of: field).map { "\(path): \($0)" }
        }
        let listsHosts: Bool = field.key.hasSuffix("Domains")
        // Of a key that is repeated, the last counts.
        let last = Dictionary(entries.enumerated().map { ($1.key, $0) }, uniquingKeysWith: max)
        var seen: [String: Int] = [:]
        return entries.enumerated().filter { last[$1.key] == $0 }.flatMap { _, entry -> [String] in
            guard path != "Pinlatch > Updates" || entry.key != "SigningKeys" else { return [] }
            var key: String = (listsHosts ? try? HostName(entry.key.trimmed) : nil)?.description ?? Self.word(entry.key)
            // Where two keys spell one host, their order decides.
            seen[key, default: 0] += 1
            if let count = seen[key], count > 1 { key += " (entry \(count))" }
            return statements(of: Field(entry, in: field), under: path.isEmpty ? key : "\(path) > \(key)")
        }
    }

    private func values(of field: Field) -> [String] {
        if let reading = readings[field.place] { return Self.values(of: reading) }
        switch field.value.content {
        case .array(let items):
            return items.enumerated().flatMap { values(of: Field(item: $1, at: $0, in: field)) }
        case .dictionary(let entries):
            let parts: [String] = entries.sorted { $0.key < $1.key }.map {
                "\(Self.word($0.key)) \(values(of: Field($0, in: field)).joined(separator: " and "))"
            }
            return [parts.isEmpty ? "listed" : parts.joined(separator: ", ")]
        case .string(let text): return [(try? SPKIHash(text))?.description ?? Self.word(text.trimmed)]
        case .integer(let number): return ["\(number)"]
        case .boolean(let flag): return ["\(flag)"]
        case .date(let date) where date.isInCalendar: return [date.timestamp]
        default: return [field.value.summary]
        }
    }

    /// Text that could pass for more of the outline than itself is quoted.
    private static func word(_ text: String) -> String {
        guard text.isEmpty || text.contains(where: { $0.isWhitespace || $0 == "\"" }) else { return text }
        return text.debugDescription
    }

    private static func values(of reading: PolicyFiles.Reading) -> [String] {
        func fingerprint(_ der: Data) -> String { "fingerprint " + ((try? der.sha256().hex) ?? "unknown") }
        switch reading {
        case .certificates(let certificates):
            return certificates.map {
                "\($0.subject) (\($0.keyHash), until \($0.notAfter.timestamp), \(fingerprint($0.der)))"
            }
        case .revocationLists(let lists):
            return lists.map { "CRL of \($0.parsed.issuer) (\(fingerprint($0.der)))" }
        case .privateKey:
            return []
        case .logList(let json):
            guard let list = try? LogListReader().read(Data(json)) else { return [] }
            return ["dated \(list.timestamp?.timestamp ?? "nowhere")"] + list.logs.map(describe)
        }
    }

    private static func describe(_ log: TransparencyLog) -> String {
        let facts: [String?] = [
            log.id.base64EncodedString(), "run by \(log.operatorName)", log.state?.rawValue ?? "no state",
            log.stateSince.map { "since \($0.timestamp)" },
            log.temporalInterval.map { "for expiry from \($0.lowerBound.timestamp) to \($0.upperBound.timestamp)" },
        ]
        let earlier: [String] = log.previousOperators.map { "run by \($0.name) until \($0.endTime.timestamp)" }
        return "log \(log.name) (\((facts.compactMap(\.self) + earlier).joined(separator: ", ")))"
    }
}
