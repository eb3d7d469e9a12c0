extension PolicyBuilder {
    /// `overriders` are the keys whose presence, true or false, cancels `NSAllowsArbitraryLoads`.
    func setExemptions(localNetworking: Place?, arbitraryLoads: Place?, overriders: [String]) {
        tables.localExemption = localNetworking.map(ConnectionRules.exempt)
        guard let arbitraryLoads else { return }
        if let overrider = overriders.first {
            log.warning(at: arbitraryLoads, "has no effect, because \(overrider) is present; remove one of the two")
        } else {
            tables.generalExemption = .exempt(by: arbitraryLoads)
            log.warning(
                at: arbitraryLoads,
                "allows http, TLS 1.0 and RSA key exchange for every host without an exception; "
                    + "name the hosts that need them under NSExceptionDomains")
        }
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
                if isStrict || rules.tightens { return log.error(at: place, error.description) }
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
