/// Adds values made in code, at the key paths that a property list would give them.
extension PolicyBuilder {
    func add(_ settings: AppTransportSecurity) {
        let root = Place.root.key("NSAppTransportSecurity")
        setExemptions(
            localNetworking: settings.allowsLocalNetworking == true ? root.key("NSAllowsLocalNetworking") : nil,
            arbitraryLoads: settings.allowsArbitraryLoads ? root.key("NSAllowsArbitraryLoads") : nil,
            overriders: settings.allowsLocalNetworking == nil ? [] : ["NSAllowsLocalNetworking"])
        each(of: settings.exceptions, at: root.key("NSExceptionDomains")) { name, exception, place in
            addException(
                name, ConnectionRules(exception, at: place), includesSubdomains: exception.includesSubdomains,
                at: place, isStrict: true)
        }
        each(of: settings.pinnedDomains, at: root.key("NSPinnedDomains")) { name, domain, place in
            addPinnedDomain(
                name, leaf: identities(domain.leafIdentities, .leaf, at: place.key("NSPinnedLeafIdentities")),
                ca: identities(domain.caIdentities, .ca, at: place.key("NSPinnedCAIdentities")),
                includesSubdomains: domain.includesSubdomains, at: place)
        }
    }

    func add(_ domains: DomainEntries<DomainPolicy>, at root: Place) {
        each(of: domains, at: root) { name, policy, place in
            if let pins = policy.pins { checkEach(pins, at: place.key("Pins")) }
            if let anchors = policy.anchors { checkEach(anchors, at: place.key("Anchors")) }
            if let lists = policy.revocationLists { check(lists, at: place.key("RevocationLists")) }
            for (index, url) in policy.reportURLs.enumerated() {
                check(serviceURL: url, at: place.key("ReportURLs").item(index))
            }
            addDomain(name, policy, at: place)
        }
    }

    func add(clientIdentities: DomainEntries<DomainIdentity>) {
        each(of: clientIdentities, at: Place.root.key("Pinlatch").key("ClientIdentities"), addClientIdentity)
    }

    func add(blockedKeys: [SPKIHash], at place: Place) {
        guard admit(pinsOrAnchors: blockedKeys.count, at: place) else { return }
        for (index, key) in blockedKeys.enumerated() { check(key, at: place.item(index)) }
        setBlockedKeys(blockedKeys, at: place)
    }

    private func each<Entry>(of entries: DomainEntries<Entry>, at place: Place, _ add: (String, Entry, Place) -> Void) {
        guard admit(domains: entries.pairs.count, at: place) else { return }
        for (name, entry) in entries.pairs { add(name, entry, place.key(name)) }
    }

    private func identities(_ hashes: [SPKIHash]?, _ position: Pin.Position, at place: Place) -> Placed<[Pin]>? {
        guard let pins = hashes?.map({ Pin(key: $0, position: position) }) else { return nil }
        checkEach(pins, at: place)
        return Placed(pins, at: place)
    }

    private func checkEach(_ pins: [Pin], at place: Place) {
        guard admit(pinsOrAnchors: pins.count, at: place) else { return }
        for (index, pin) in pins.enumerated() {
            check(pin.keyHash, at: place.item(index))
            check(pin.window, at: place.item(index))
        }
        check(pins, at: place)
    }

    private func checkEach(_ anchors: [Anchor], at place: Place) {
        guard admit(pinsOrAnchors: anchors.count, at: place) else { return }
        for (index, anchor) in anchors.enumerated() { check(anchor.window, at: place.item(index)) }
        check(anchors, at: place)
    }
}
