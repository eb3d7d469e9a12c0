import FoundationEssentials

/// Gives a property list its meaning as a policy. It goes on past a mistake, so that all are reported at once.
final class PolicyReader {
    /// Why the policy is read. Only a bundled one has client identities.
    enum Purpose {
        case bundling
        case signing
        /// As an update, whose signing keys and threshold are the bundled policy's.
        case applying(signers: UpdateSource?)
    }

    let purpose: Purpose
    let builder: PolicyBuilder
    let log: FindingLog
    let detector: TighteningDetector
    let files: PolicyFiles
    private var appKeyCount: Int = 0

    init(builder: PolicyBuilder, access: FileAccess, purpose: Purpose = .bundling) {
        self.purpose = purpose
        self.builder = builder
        log = builder.log
        detector = TighteningDetector(log: builder.log)
        files = PolicyFiles(access: access, log: builder.log)
    }

    func readRoot(_ root: Field) {
        guard let entries = root.value.entries else { return wrongType(root, expected: "a <dict> at the top level") }
        let ours: [PlistValue.Entry] = entries.filter { PolicyKeys.root.names.contains($0.key) }
        for field in lastOfEach(ours, in: root) {
            switch field.key {
            case "Pinlatch": readPinlatch(field)
            case "TSKConfiguration": readTrustKit(field)
            default: readTransportSecurity(field)
            }
        }
        if Self.isBare(entries) { return readTransportSecurity(entries.filter { $0.key != "Pinlatch" }, in: root) }

        let isStrict: Bool = entries.contains(where: Self.holdsStrictRule)
        for entry in entries where !PolicyKeys.root.names.contains(entry.key) && !log.isFull {
            inspectAppKey(Field(entry, in: root), isBesideStrictRule: isStrict)
        }
        // An app may have a key of that name, so it can't be an error.
        if let stray = entries.first(where: { $0.key == "Threshold" }), builder.tables.updates != nil {
            log.warning(
                at: Field(stray, in: root).place, "has no effect here; for signatures, move it into Pinlatch > Updates")
        }
        guard ours.isEmpty else { return }
        let lack: String = "found none of NSAppTransportSecurity, TSKConfiguration and Pinlatch"
        if entries.contains(where: { $0.key == "CFBundleIdentifier" }) {
            log.warning(at: root.place, "\(lack), so the defaults apply and nothing is pinned")
        } else {
            log.error(at: root.place, "\(lack); check that this is the right file, and put its rules under one of them")
        }
    }

    /// Whether the root is itself the dictionary of `NSAppTransportSecurity`.
    static func isBare(_ entries: [PlistValue.Entry]) -> Bool {
        !entries.isEmpty
            && entries.allSatisfy { $0.key == "Pinlatch" || PolicyKeys.transportSecurity.names.contains($0.key) }
    }

    /// The other top-level keys are the app's, unless they look like a part of the policy that has gone astray.
    private func inspectAppKey(_ field: Field, isBesideStrictRule: Bool) {
        let isPlainKey: Bool = PolicyKeys.pinlatch.names.contains(field.key) || Self.plainDomainKeys.contains(field.key)
        if Self.policyKeys.contains(field.key) || (isPlainKey && detector.tightens(field.key, field.value))
            || resemblesPolicyKey(field)
        {
            return ignore(
                field, isBesideStrictRule: isBesideStrictRule, because: PolicyKeys.root.advice(for: field.key))
        }
        findBuriedPolicy(in: field)
    }

    /// Past more keys than any real app has, spelling is no longer compared, and the contents decide.
    private func resemblesPolicyKey(_ field: Field) -> Bool {
        appKeyCount += 1
        guard appKeyCount <= PolicyLimits.unknownKeys else {
            return field.value.isContainer && detector.holdsTightening(field.value)
        }
        let spelling = Spelling(field.key)
        let items: [PlistValue] = field.value.items ?? [field.value]
        if spelling.isNear("BlockedKeys"), items.contains(where: Self.isHash) { return true }
        if field.value.isContainer, PolicyKeys.root.names.contains(where: spelling.isNear) { return true }
        return field.key.utf8.starts(with: "NS".utf8) && Self.appleKeys.contains(where: spelling.isNear)
            || field.value.isContainer && spelling.isNear("NSPinnedDomains")
    }

    private func findBuriedPolicy(in parent: Field) {
        for (index, item) in (parent.value.items ?? []).enumerated() where item.isContainer && !log.isFull {
            findBuriedPolicy(in: Field(item: item, at: index, in: parent))
        }
        for entry in parent.value.entries ?? [] where !log.isFull {
            if Self.policyKeys.contains(entry.key) || Self.isStrayDomainRule(entry, under: parent.key) {
                ignore(Field(entry, in: parent), because: PolicyKeys.nowhere.advice(for: entry.key))
            } else if entry.value.isContainer {
                findBuriedPolicy(in: Field(entry, in: parent))
            }
        }
    }

    /// An app may have `Pins` and `Anchors` of its own, but hardly under a host's name, or holding a key's hash.
    private static func isStrayDomainRule(_ entry: PlistValue.Entry, under parent: String) -> Bool {
        guard PolicyKeys.domain.names.contains(entry.key) else { return false }
        if parent == "localhost" || (parent.utf8.contains(.ascii(".")) && (try? HostName(parent)) != nil) {
            return true
        }
        let values: [PlistValue] = entry.value.items ?? [entry.value]
        return entry.key == "Pins" && values.contains(where: isHash)
    }

    private static func isHash(_ value: PlistValue) -> Bool { value.string.flatMap { try? SPKIHash($0) } != nil }

    /// Keys of a domain entry that no app would use at the top level for ends of its own.
    private static let plainDomainKeys: Set<String> = [
        "RequiresCertificateTransparency", "RevocationLists", "Stapling",
    ]
    private static let appleKeys: [String] =
        ["NSAppTransportSecurity"] + PolicyKeys.transportSecurity.names + PolicyKeys.exception.names
    static let policyKeys: Set<String> = TighteningDetector.pinningKeys.union(appleKeys)
}

extension PlistValue {
    init(policy plist: Data, file: String?) throws(PolicyError) {
        do { try self.init(parsing: plist) } catch {
            throw PolicyError(file: file, line: error.line, message: error.message)
        }
        // TrustKit's dictionary, in a file of its own.
        let own: [Entry] = entries?.filter { $0.key != "Pinlatch" } ?? []
        guard own.contains(where: { $0.key == "TSKPinnedDomains" }),
            own.allSatisfy({ $0.key.hasPrefix("TSK") && $0.key != "TSKConfiguration" })
        else { return }
        let wrapped = Entry(key: "TSKConfiguration", value: PlistValue(.dictionary(own), line: line ?? 0))
        self = PlistValue(.dictionary([wrapped] + (entries ?? []).filter { $0.key == "Pinlatch" }), line: line ?? 0)
    }
}

extension TransportPolicy {
    /// Reads an XML or binary property list. `file` is the name that findings and rules give as their source.
    package init(plist: Data, file: String?, access: FileAccess, at now: Date) throws(PolicyError) {
        let root = try PlistValue(policy: plist, file: file)
        let builder = PolicyBuilder(file: file, now: now)
        PolicyReader(builder: builder, access: access).readRoot(Field(root: root))
        self = try builder.finish()
    }
}
