extension PolicyBuilder {
    /// `overriders` are the keys whose presence, true or false, cancels `NSAllowsArbitraryLoads`.
    func setExemptions(localNetworking: Place?, arbitraryLoads: Place?, overriders: [String]) {
        tables.localExemption = localNetworking.map(ConnectionRules.exempt)
        guard let arbitraryLoads else { return }
        if let overrider = overriders.first {
            log.warning(at: arbitraryLoads, "has no effect, because \(overrider) is present; remove one of the two")
        } else {
            tables.generalExemption = .exempt(by: arbitraryLoads)
        }
    }

    func allowCleartext(at place: Place) {
        tables.cleartextExemption = ConnectionRules(DomainException(allowsInsecureHTTPLoads: true), at: place)
    }

    /// Whether a mistake has cost a restriction is known only once the whole policy is in.
    func checkExemptions() {
        let exemptions = [
            (tables.generalExemption, "http, TLS 1.0 and RSA key exchange"), (tables.cleartextExemption, "http"),
        ]
        for case (let exemption?, let allowed) in exemptions {
            let message =
                lostRestriction.map { "has no effect, because \($0.keyPath) may be meant to narrow it; mend that key" }
                ?? "allows \(allowed) for every host without an exception or rules of its own; "
                + "name the hosts that need it under NSExceptionDomains"
            log.warning(at: exemption.allowsCleartext.place, message)
        }
        guard lostRestriction != nil else { return }
        tables.generalExemption = nil
        tables.cleartextExemption = nil
    }

    /// Keeps the host of an exception that is left out, and its subdomains, from every broad exemption.
    func shield(_ name: String, at place: Place) {
        guard let host = Self.host(meantBy: name) else {
            lostRestriction = lostRestriction ?? place
            return
        }
        _ = tables.shielded.insert(
            DomainTable.Entry(domain: host, includesSubdomains: true, source: tables.source(place), value: ()))
    }

    /// The host in a name that has a scheme, a wildcard, a port or a path. A range has none.
    private static func host(meantBy name: String) -> HostName? {
        let parts = (name.trimmed.split(separator: "://").last ?? "").split(separator: "/")
        guard let authority = parts.first?.drop(while: { $0 == "*" || $0 == "." }),
            parts.count == 1 || Int(parts[1]) == nil
        else { return nil }
        return (try? HostName(String(authority)))
            ?? authority.lastIndex(of: ":").flatMap { try? HostName(String(authority[..<$0])) }
    }

    /// Adds an exception. If its name is wrong or repeated it can be dropped with a warning, unless it asks for more
    /// than the defaults or `isStrict` is set.
    func addException(
        _ name: String, _ rules: ConnectionRules, includesSubdomains: Bool, at place: Place, isStrict: Bool
    ) {
        if rules.minimumTLS.value < .tls12 {
            log.warning(
                at: rules.minimumTLS.place,
                "allows TLS \(rules.minimumTLS.value), which RFC 8996 retired; raise it to TLSv1.2 once the server can")
        }
        if rules.requiresTransparency.value { transparencyDemands.append(rules.requiresTransparency.place) }
        let name: String = name.trimmed
        let dropped: ConnectionRules?
        if let range = AddressRange(name) {
            dropped = tables.rangeExceptions.insert(rules, for: range)
        } else {
            do {
                let entry: DomainTable<ConnectionRules>.Entry = DomainTable.Entry(
                    domain: try HostName(name), includesSubdomains: includesSubdomains, source: tables.source(place),
                    value: rules)
                dropped = tables.exceptions.insert(entry)?.value
            } catch {
                // The name is good in another app, so skipping it would make one file mean two things.
                if isStrict || rules.tightens || error.fault == .needsFoundation {
                    return log.error(at: place, error.description)
                }
                if !rules.allowsCleartext.value { shield(name, at: place) }
                return log.warning(at: place, "\(error). The exception is ignored")
            }
        }
        guard let dropped else { return }
        if isStrict || dropped.tightens {
            log.error(at: place, "names the same host as an earlier entry, whose rules would be lost; merge the two")
        } else {
            log.warning(at: place, "names the same host as an earlier entry, and replaces it; merge the two")
        }
    }
}
