import FoundationEssentials

/// The `Pinlatch` key.
extension PolicyReader {
    func readPinlatch(_ parent: Field) {
        readFields(of: parent) { field in
            switch field.key {
            case "FormatVersion": checkFormatVersion(field)
            case "Domains": readDomains(of: field, readDomain)
            case "UnlistedDomains": builder.setUnlistedDomains(choice(field) ?? .refuse, at: field.place)
            case "InsecureAllowsCleartext":
                if boolean(field, tight: false) == true { builder.allowCleartext(at: field.place) }
            case "AdditionalAnchors":
                builder.setAdditionalAnchors(list(field, files.certificates) ?? [], at: field.place)
            case "ClientIdentities": if case .bundling = purpose { readDomains(of: field, readClientIdentity) }
            case "BlockedKeys": builder.setBlockedKeys(list(field) { hash($0).map { [$0] } } ?? [], at: field.place)
            case "CertificateTransparency": readTransparency(field)
            case "Updates": readUpdates(field)
            case "Serial": readSerial(field)
            case "Expires": if let date = date(field) { builder.setExpiry(date, at: field.place) }
            default: unknown(field, among: .pinlatch)
            }
        }
    }

    private func checkFormatVersion(_ field: Field) {
        switch field.value.content {
        case .integer(1): break
        case .integer(let version) where version > 1:
            log.error(at: field.place, "format \(version) is newer than format 1, which this library reads; upgrade it")
        default: wrongType(field, expected: "<integer>1</integer>")
        }
    }

    private func readDomain(_ domain: Field) {
        var policy = DomainPolicy()
        var reach = Reach.host
        var keepsParentRules = false
        readFields(of: domain) { field in
            switch field.key {
            case "Pins": policy.pins = pins(field, pin)
            case "Anchors": policy.anchors = anchors(field)
            case "IncludesSubdomains": reach = self.reach(field)
            case "WhenPinsExpire": policy.whenPinsExpire = choice(field) ?? .refuse
            case "ReportOnly": policy.isReportOnly = boolean(field, tight: false) ?? false
            case "InsecureDropsParentRules":
                policy.insecureDropsParentRules = boolean(field, tight: false) ?? false
                keepsParentRules = field.value.meantBoolean == true && !policy.insecureDropsParentRules
            case "RequiresCertificateTransparency":
                policy.requiresCertificateTransparency = boolean(field, tight: true) ?? false
            case "RevocationLists": policy.revocationLists = revocationLists(field)
            case "Stapling": policy.stapling = choice(field) ?? .require
            case "ReportURLs": policy.reportURLs = reportURLs(field)
            default: unknown(field, among: .domain)
            }
        }
        policy.includesSubdomains = reach != .host
        builder.addDomain(domain.key, policy, mayLackRules: keepsParentRules, at: domain.place)
        record(reach, of: domain, in: \.domains)
    }

    private func pin(_ item: Field) -> [Pin]? {
        guard item.value.entries != nil else { return hash(item).map { [Pin(key: $0)] } }
        var key: SPKIHash?
        var certificates: [X509Certificate]?
        var position: Pin.Position?
        let window: ValidityWindow? = readWindow(of: item) { field in
            switch field.key {
            case "SPKI-SHA256-BASE64": key = hash(field)
            case "Certificate": certificates = files.certificates(field)
            case "Position": position = choice(field)
            default: unknown(field, among: .pin)
            }
        }
        guard let window else { return nil }
        switch (key, certificates) {
        case (let key?, nil): return [Pin(key: key, position: position ?? .any, window: window)]
        case (nil, let certificates?):
            let pinned = position == nil ? withoutIssuers(certificates, at: item.place) : certificates
            return pinned.map { Pin(certificate: $0, position: position ?? .any, window: window) }
        default:
            log.error(at: item.place, "a pin needs exactly one of SPKI-SHA256-BASE64 and Certificate")
            return nil
        }
    }

    /// A server's `fullchain.pem` would pin its CA too, and so admit all else that the CA signs.
    private func withoutIssuers(_ certificates: [X509Certificate], at place: Place) -> [X509Certificate] {
        let ends = certificates.withoutIssuers
        if ends.count < certificates.count {
            log.warning(
                at: place,
                "the file is a chain, and its CAs are not pinned; set Position to leaf, or to any to pin them")
        }
        return ends
    }

    private func anchors(_ field: Field) -> [Anchor] {
        guard let anchors = list(field, anchor) else { return [] }
        builder.check(anchors, at: field.place)
        return anchors
    }

    private func revocationLists(_ field: Field) -> [RevocationList] {
        guard let lists = list(field, files.revocationLists) else { return [] }
        builder.check(lists, at: field.place)
        return lists
    }

    private func anchor(_ item: Field) -> [Anchor]? {
        guard item.value.entries != nil else { return files.certificates(item)?.map { Anchor($0) } }
        var certificates: [X509Certificate]?
        let window: ValidityWindow? = readWindow(of: item) { field in
            if field.key == "Certificate" {
                certificates = files.certificates(field)
            } else {
                unknown(field, among: .anchor)
            }
        }
        guard let window else { return nil }
        if certificates == nil { log.error(at: item.place, "names no certificate; add the key Certificate") }
        return certificates?.map { Anchor($0, window: window) }
    }

    /// Reads a dictionary's window, and hands its other fields on. Nil if any field had an error.
    private func readWindow(of item: Field, others: (Field) -> Void) -> ValidityWindow? {
        var notBefore: Date?
        var notAfter: Date?
        let isSound: Bool = readFields(of: item) { field in
            switch field.key {
            case "NotBefore": notBefore = date(field)
            case "NotAfter": notAfter = date(field)
            default: others(field)
            }
        }
        let window = ValidityWindow(notBefore: notBefore, notAfter: notAfter)
        builder.check(window, at: item.place)
        return isSound ? window : nil
    }
}
