import FoundationEssentials
import PinlatchOpenSSL
import PinlatchSupport

/// What would leave an installed app unable to reach its server, or the update that could mend that.
struct StrandingRisks {
    let tables: PolicyTables
    let log: FindingLog
    let now: Date
    /// One bundle may stand in thousands of entries.
    private var known: [X509Certificate: String?] = [:]

    init(of tables: PolicyTables, log: FindingLog, at now: Date) {
        self.tables = tables
        self.log = log
        self.now = now
    }

    /// `root` is the file that was read.
    mutating func warn(in root: PlistValue) {
        for host in root.hosts(under: "Pinlatch", "Domains") {
            guard let entry = tables.domains[host] else { continue }
            if let anchors = entry.value.anchors?.anchors {
                let live: [Anchor] = anchors.filter { now < $0.window.notAfter ?? .distantFuture }
                warn(of: live.map(\.certificate), named: "anchor", areAll: true, at: entry.source.place)
            }
            if let pins = entry.value.pins?.pins.filter({ now < $0.window.notAfter ?? .distantFuture }) {
                let whole: [X509Certificate] = pins.compactMap(\.certificate)
                warn(of: whole, named: "pinned certificate", areAll: whole.count == pins.count, at: entry.source.place)
            }
        }
        if let source = tables.additionalAnchorsSource {
            warn(of: tables.additionalAnchors, named: "anchor", areAll: true, at: source.place)
        }
        warnOfTheUpdateServer()
    }

    private mutating func warn(of certificates: [X509Certificate], named kind: String, areAll: Bool, at place: Place) {
        for certificate in certificates {
            let fault: String? = known[certificate] ?? Self.fault(of: certificate)
            known[certificate] = .some(fault)
            if let fault { log.warning(at: place, "no chain can use the \(kind) \(certificate.subject): \(fault)") }
        }
        guard areAll, let end = certificates.map(\.notAfter).max(), end < now + 30 * 86_400 else { return }
        log.warning(
            at: place,
            "every \(kind) \(end < now ? "had expired" : "will have expired") by \(end.timestamp), and no chain passes "
                + "with an expired one; add the next")
    }

    private static func fault(of certificate: X509Certificate) -> String? {
        guard let parsed = try? ParsedCertificate(der: certificate.der) else { return nil }
        if !parsed.keyKind.isAllowed {
            return
                "its key, \(parsed.keyKind), is too weak; use RSA of 2048 bits or more, P-256, P-384, P-521 or Ed25519"
        }
        guard !parsed.isAuthority, parsed.alternativeNames.isEmpty else { return nil }
        return (parsed.isVersion1 ? "it is of version 1, so it is" : "it is")
            + " no CA and names no host; issue it again with basicConstraints=CA:TRUE, or with a subjectAltName"
    }

    /// An update is fetched with no client identity, and trusts the roots, `AdditionalAnchors` and its host's anchors.
    private func warnOfTheUpdateServer() {
        guard let name = tables.updates?.url.host(percentEncoded: false), let host = try? HostName(name) else { return }
        let rules: HostRules = tables.rules(for: host)
        if let source = rules.clientIdentitySource {
            log.warning(
                at: source.place,
                "covers \(host), which serves the updates, and those are fetched with no client certificate; serve "
                    + "them from a host that asks for none")
        }
        guard let own = rules.anchors else {
            // No public CA certifies a local name.
            guard host.isLocal, Set(tables.additionalAnchors.map(\.keyHash)).count == 1 else { return }
            return log.warning(
                at: .root,
                "\(host) serves the updates, and AdditionalAnchors has one CA for it, so an update that replaces that may be out of reach; add a spare CA"
            )
        }
        let lasting: [X509Certificate] = own.anchors.filter { $0.window.notAfter == nil }.map(\.certificate)
        let keys = Set((own.anchors.map(\.certificate) + tables.additionalAnchors).map(\.keyHash))
        guard keys.count == 1 || (lasting.isEmpty && tables.additionalAnchors.isEmpty) else { return }
        log.warning(
            at: own.source.place,
            "\(host) serves the updates, and has no anchor but \(keys.count == 1 ? "one" : "those that end"), so an "
                + "update that replaces it may be out of reach; add a spare CA, or serve updates under a public one")
    }
}
