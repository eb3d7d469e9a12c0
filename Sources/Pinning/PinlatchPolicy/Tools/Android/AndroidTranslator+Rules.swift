import FoundationEssentials

/// What each config asks of its hosts. Where a policy can't say the same, it trusts less.
extension AndroidTranslator {
    func rules(of config: AndroidConfig) -> Rules {
        var rules = Rules(allowsCleartext: config.allowsCleartext ?? false, statesCleartext: config.statesCleartext)
        if let pins = config.pins, config.isPinned { add(pins, of: config, to: &rules) }
        if let anchors = anchors(of: config) {
            rules.kinds.append(.anchors)
            rules.entries.append(.array("Anchors", anchors.map { .data([UInt8]($0.der)) }))
            rules.size += anchors.reduce(0) { $0 + $1.der.count }
        }
        if config.isTransparent {
            rules.kinds.append(.transparency)
            rules.entries.append(.flag("RequiresCertificateTransparency"))
        }
        guard rules.allowsCleartext, !rules.kinds.isEmpty else { return rules }
        if config.statesCleartext {
            note(
                at: config.place,
                "permits cleartext, so an http URL goes around its rules; that holds for the hosts that it names, "
                    + "and not for their subdomains")
        } else {
            rules.allowsCleartext = false
            note(
                at: config.place,
                "the cleartext that it inherits is left out, since http would go around its rules; "
                    + "if its hosts need http, set cleartextTrafficPermitted on it")
        }
        return rules
    }

    /// The keys for the hosts that no `domain` covers.
    func baseEntries() -> [PlistValue.Entry] {
        let trust: AndroidConfig.Trust = base.trust ?? .platformDefault
        var entries: [PlistValue.Entry] = base.allowsCleartext == true ? [.flag("InsecureAllowsCleartext")] : []
        if !additionalAnchors.isEmpty {
            entries.append(.array("AdditionalAnchors", additionalAnchors.map { .data([UInt8]($0.der)) }))
        } else if trust.hasSystemRoots, !trust.certificates.isEmpty {
            note(
                at: trust.place,
                "its @raw certificates are left out: as AdditionalAnchors they would also vouch for the hosts that "
                    + "trust the system's roots alone; name them as the Anchors of the hosts that need them")
        }
        let demands: [Place] =
            (trust.hasSystemRoots ? [] : [trust.place])
            + [base.requiresTransparency].compactMap { $0?.value == true ? $0?.place : nil }
        for place in demands {
            note(
                at: place,
                "a policy can ask this only of the hosts that it lists, so UnlistedDomains refuses all others; "
                    + "add a <domain> for each host that the app reaches")
        }
        return entries + (demands.isEmpty ? [] : [.entry("UnlistedDomains", .string("refuse"))])
    }

    private func add(_ pins: AndroidConfig.Pins, of config: AndroidConfig, to rules: inout Rules) {
        rules.kinds.append(.pins)
        rules.pinsEnd = pins.expiration ?? .distantFuture
        rules.size += pins.hashes.count * 64
        rules.entries.append(
            .array(
                "Pins",
                pins.hashes.map { hash in
                    guard let end = pins.expiration else { return .string(hash.description) }
                    return .dictionary([
                        .entry("SPKI-SHA256-BASE64", .string(hash.base64)), .entry("NotAfter", .date(end)),
                    ])
                }))
        if pins.expiration != nil { rules.entries.append(.entry("WhenPinsExpire", .string("unpin"))) }
        if let place = config.trust?.pinOverride {
            note(at: place, "overridePins is left out: the pins hold for every chain")
        }
        if let place = config.trustKit { addTrustKit(of: config, at: place, to: &rules) }
    }

    private func addTrustKit(of config: AndroidConfig, at place: Place, to rules: inout Rules) {
        switch config.enforcesPins {
        case nil: note(at: place, "has no enforcePinning, so TrustKit would only report; the pins are enforced")
        case false? where config.isTransparent:
            note(at: place, "the pins are enforced, since ReportOnly would excuse Certificate Transparency too")
        case false?:
            rules.isReportOnly = true
            rules.entries.append(.flag("ReportOnly"))
            note(at: place, "enforcePinning is false, so the pins are ReportOnly and refuse nothing")
        case true?: break
        }
        if let urls = config.reportURLs, !urls.isEmpty {
            rules.entries.append(.array("ReportURLs", urls.map { .string($0) }))
            rules.size += urls.reduce(0) { $0 + $1.utf8.count + 16 }
        }
        if config.disablesDefaultReportURL != true {
            note(at: place, "TrustKit's default report URL is left out; reports go only to a <report-uri>")
        }
    }

    /// Nil stands for the system's roots and `additionalAnchors`.
    private func anchors(of config: AndroidConfig) -> [X509Certificate]? {
        let trust: AndroidConfig.Trust = config.trust ?? .platformDefault
        guard trust.hasSystemRoots else {
            if trust.certificates.isEmpty {
                log.error(
                    at: config.place,
                    "the <trust-anchors> of line \(trust.place.line ?? 0) leave its hosts no root to trust; "
                        + "add src=\"system\", or the CA as src=\"@raw/NAME\"")
            }
            return trust.certificates
        }
        // A CA that the base adds for every host says nothing about which CA this host uses.
        let own = Set<X509Certificate>(trust.certificates)
        if own.isEmpty || base.trust?.hasSystemRoots == true && own == Set(base.trust?.certificates ?? []) {
            return nil
        }
        note(
            at: trust.place,
            "the system's roots are left out: a host's Anchors are all that it trusts, so only the @raw certificates "
                + "stay; if the server has a public certificate, remove the Anchors")
        return trust.certificates
    }
}
