import FoundationEssentials
import PinlatchSupport

/// A policy made fit to publish: the three policy keys alone, every file inline, and no client identity.
package struct UpdateDraft {
    /// The policy as its author wrote it, less its client identities.
    package let policy: TransportPolicy
    /// The XML property list to sign.
    package let payload: Data

    package init(plist: Data, file: String?, access: FileAccess, at now: Date)
        throws(PolicyError)
    {
        let root = Field(root: try PlistValue(policy: plist, file: file))
        let builder = PolicyBuilder(file: file, now: now)
        let reader = PolicyReader(builder: builder, access: access, purpose: .signing)
        var readings: [Place: PolicyFiles.Reading] = [:]
        reader.files.onReading = { readings[$0] = $1 }
        reader.readRoot(root)
        policy = try builder.finish()

        let inliner = Inliner(readings: readings, log: FindingLog(file: file))
        let published: PlistValue = inliner.policyKeys(of: root)
        guard inliner.log.errorCount == 0 else { throw PolicyError(findings: inliner.log.findings) }
        payload = Data(published.xml.utf8)
    }
}

/// Copies a policy that has loaded, with what was parsed from each file in place of the file.
private final class Inliner {
    let log: FindingLog
    private let readings: [Place: PolicyFiles.Reading]
    private var inlineBytes: Int = 0

    init(readings: [Place: PolicyFiles.Reading], log: FindingLog) {
        self.readings = readings
        self.log = log
    }

    func policyKeys(of root: Field) -> PlistValue {
        let entries: [PlistValue.Entry] = root.value.entries ?? []
        var kept: [PlistValue.Entry] = copy(entries.filter { PolicyKeys.root.names.contains($0.key) }, in: root)
        if PolicyReader.isBare(entries), case let apple = entries.filter({ $0.key != "Pinlatch" }), !apple.isEmpty {
            kept.append(.init(key: "NSAppTransportSecurity", value: PlistValue(.dictionary(copy(apple, in: root)))))
        }
        return PlistValue(.dictionary(kept))
    }

    private func copy(_ entries: [PlistValue.Entry], in parent: Field) -> [PlistValue.Entry] {
        entries.filter { parent.key != "Pinlatch" || $0.key != "ClientIdentities" }.map {
            PlistValue.Entry(key: Self.key($0.key, in: parent), value: copy(Field($0, in: parent)))
        }
    }

    /// An app that doesn't link Foundation can read a Unicode host only in its `xn--` form.
    private static func key(_ key: String, in parent: Field) -> String {
        let listsHosts = ["Domains", "NSExceptionDomains", "NSPinnedDomains", "TSKPinnedDomains"].contains(parent.key)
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
        }
        inlineBytes += bytes.count
        if inlineBytes > PolicyLimits.bytes {
            log.error(at: place, "with its files inline, the update passes the limit of \(PolicyLimits.bytes.byteSize)")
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
