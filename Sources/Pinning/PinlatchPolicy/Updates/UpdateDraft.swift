import FoundationEssentials
import PinlatchSupport

/// A policy made fit to publish: the three policy keys alone, every file inline, and every host in ASCII.
package struct UpdateDraft {
    package enum Identities: String, Sendable {
        case include
        case omit
    }

    package enum Use: Equatable {
        /// It has no client identity, and no `Threshold`, which only a release can set and older ones can't read.
        case update
        /// With no choice, a client identity is an error.
        case bundle(Identities?)
    }

    /// The policy as its author wrote it, less its client identities.
    package let policy: TransportPolicy
    /// The XML property list to sign.
    package let payload: Data

    package init(plist: Data, file: String?, access: FileAccess, at now: Date, for use: Use = .update)
        throws(PolicyError)
    {
        let root = Field(root: try PlistValue(policy: plist, file: file))
        let builder = PolicyBuilder(file: file, now: now)
        let reader = PolicyReader(
            builder: builder, access: access, purpose: use == .bundle(.include) ? .bundling : .signing)
        var readings: [Place: PolicyFiles.Reading] = [:]
        reader.files.onReading = { readings[$0] = $1 }
        reader.readRoot(root)
        policy = try builder.finish()

        let inliner = Inliner(readings: readings, log: FindingLog(file: file), use: use)
        let published: PlistValue = inliner.policyKeys(of: root)
        guard inliner.log.errorCount == 0 else { throw PolicyError(findings: inliner.log.findings) }
        payload = Data(published.xml.utf8)
        // A stray key may have cancelled an exemption, and it is not copied.
        guard !policy.warnings.isEmpty, builder.tables.generalExemption == nil else { return }
        let copy = PolicyBuilder(file: file, now: now)
        PolicyReader(builder: copy, access: .inlineOnly, purpose: .signing).readRoot(Field(root: published))
        guard copy.tables.generalExemption != nil else { return }
        throw PolicyError(
            file: file,
            message:
                "a misplaced key cancels NSAllowsArbitraryLoads, and would be left out; mend what `pinlatch lint` finds"
        )
    }
}

/// Copies a policy that has loaded, with what was parsed from each file in place of the file.
private final class Inliner {
    let log: FindingLog
    private let readings: [Place: PolicyFiles.Reading]
    private let use: UpdateDraft.Use
    private var inlineBytes: Int = 0

    init(readings: [Place: PolicyFiles.Reading], log: FindingLog, use: UpdateDraft.Use) {
        self.use = use
        self.readings = readings
        self.log = log
    }

    func policyKeys(of root: Field) -> PlistValue {
        let entries: [PlistValue.Entry] = root.value.entries ?? []
        var kept: [PlistValue.Entry] = copy(entries.filter { PolicyKeys.root.names.contains($0.key) }, in: root)
        if PolicyReader.isBare(entries), case let apple = entries.filter({ $0.key != "Pinlatch" }), !apple.isEmpty {
            kept.append(.init(key: "NSAppTransportSecurity", value: PlistValue(.dictionary(copy(apple, in: root)))))
        }
        return PlistValue(
            .dictionary(kept.isEmpty ? [.init(key: "Pinlatch", value: PlistValue(.dictionary([])))] : kept))
    }

    private func copy(_ entries: [PlistValue.Entry], in parent: Field) -> [PlistValue.Entry] {
        entries.filter { isKept(Field($0, in: parent), in: parent) }.map {
            PlistValue.Entry(key: Self.key($0.key, in: parent), value: copy(Field($0, in: parent)))
        }
    }

    private func isKept(_ field: Field, in parent: Field) -> Bool {
        if parent.key == "Updates", field.key == "Threshold" { return use != .update }
        guard parent.key == "Pinlatch", field.key == "ClientIdentities" else { return true }
        if use == .bundle(nil) {
            log.error(
                at: field.place,
                "holds private keys; give --identities include, or --identities omit and add them in code")
        }
        return use == .bundle(.include)
    }

    /// An app that doesn't link Foundation can read a Unicode host only in its `xn--` form.
    private static func key(_ key: String, in parent: Field) -> String {
        let listsHosts = parent.key.hasSuffix("Domains") || parent.key == "ClientIdentities"
        guard listsHosts, key.utf8.contains(where: { $0 >= 0x80 }) else { return key }
        return (try? HostName(key.trimmed).description) ?? key
    }

    private func copy(_ field: Field) -> PlistValue {
        if let reading = readings[field.place] { return PlistValue(.data(inline(reading, at: field.place))) }
        switch field.value.content {
        case .dictionary(let entries): return PlistValue(.dictionary(copy(entries, in: field)))
        case .array(let items):
            return PlistValue(.array(items.enumerated().map { copy(Field(item: $1, at: $0, in: field)) }))
        case .string(let text):
            refuseKey(in: text.utf8, at: field.place)
            if URL(string: text.trimmed, encodingInvalidCharacters: false)?.host(percentEncoded: true)?.contains("%")
                == true
            {
                log.error(
                    at: field.place, "has a host that only an app with Foundation could read; write its xn-- form")
            }
        case .data: log.error(at: field.place, "is data that no rule reads, and may be a secret; remove it")
        default: break
        }
        return field.value
    }

    private func inline(_ reading: PolicyFiles.Reading, at place: Place) -> [UInt8] {
        // One file may be named many times, and is copied for each.
        guard inlineBytes <= PolicyLimits.bytes else { return [] }
        let bytes: [UInt8]
        switch reading {
        case .certificates(let certificates): bytes = [UInt8](pack("CERTIFICATE", certificates.map(\.der)))
        case .revocationLists(let lists): bytes = [UInt8](pack("X509 CRL", lists.map(\.der)))
        case .logList(let json):
            refuseKey(in: json, at: place)
            bytes = json
        case .privateKey(let file): bytes = file
        }
        inlineBytes += bytes.count
        if inlineBytes > PolicyLimits.bytes {
            log.error(at: place, "with its files inline, the policy passes the limit of \(PolicyLimits.bytes.byteSize)")
        }
        return bytes
    }

    /// One file of these DER values.
    private func pack(_ label: String, _ values: [Data]) -> Data {
        if values.count == 1, let only = values.first { return only }
        return Data(values.map { PEMBlock(label: label, der: $0).text }.joined().utf8)
    }

    /// For text that is published as it stands. Without its zero bytes, UTF-16 is searched too.
    private func refuseKey(in text: some Sequence<UInt8>, at place: Place) {
        guard Data(text.filter { $0 != 0 }).range(ofMarker: "PRIVATE KEY-----".utf8) != nil else { return }
        log.error(at: place, "holds a private key, which an update would publish; remove it")
    }
}
