/// `NSAppTransportSecurity`, and its `NSPinnedDomains`.
extension PolicyReader {
    func readTransportSecurity(_ field: Field) {
        if let entries = lenientEntries(field) { readTransportSecurity(entries, in: field) }
    }

    func readTransportSecurity(_ entries: [PlistValue.Entry], in parent: Field) {
        var localNetworking: Place?
        var arbitraryLoads: Place?
        var overriders: [String] = []
        let isStrict: Bool = entries.contains { $0.key == "NSPinnedDomains" || Self.holdsStrictRule($0) }
        for field in lastOfEach(entries, in: parent) {
            switch field.key {
            case "NSExceptionDomains": readExceptions(field)
            case "NSPinnedDomains": readDomains(of: field, readPinnedDomain)
            case "NSRequiresNIAPTLSPackageVersion": refuseNIAP(field)
            case "NSAllowsArbitraryLoads":
                if lenientBoolean(field, tight: false)?.value == true { arbitraryLoads = field.place }
            case _ where PolicyKeys.overriders.contains(field.key):
                overriders.append(field.key)
                let isOn: Bool = lenientBoolean(field, tight: false)?.value == true
                if isOn, field.key == "NSAllowsLocalNetworking" { localNetworking = field.place }
            default:
                ignore(
                    field, isBesideStrictRule: isStrict, because: PolicyKeys.transportSecurity.advice(for: field.key))
            }
        }
        builder.setExemptions(localNetworking: localNetworking, arbitraryLoads: arbitraryLoads, overriders: overriders)
    }

    func refuseNIAP(_ field: Field) {
        guard field.value.string != "none" else { return }
        log.error(at: field.place, "found \(field.value.summary), but NIAP's TLS package is not supported; write none")
    }

    private func readPinnedDomain(_ domain: Field) {
        var leaf: Placed<[Pin]>?
        var authority: Placed<[Pin]>?
        var reach = Reach.host
        readFields(of: domain) { field in
            switch field.key {
            case "NSPinnedLeafIdentities": leaf = Placed(pins(field) { identity($0, .leaf) }, at: field.place)
            case "NSPinnedCAIdentities": authority = Placed(pins(field) { identity($0, .ca) }, at: field.place)
            case "NSIncludesSubdomains": reach = self.reach(field)
            default: unknown(field, among: .pinnedDomain)
            }
        }
        builder.addPinnedDomain(
            domain.key, leaf: leaf, ca: authority, includesSubdomains: reach != .host, at: domain.place)
        record(reach, of: domain, in: \.identities)
    }

    private func identity(_ item: Field, _ position: Pin.Position) -> [Pin]? {
        guard item.value.entries?.isEmpty == false else {
            wrongType(item, expected: "a <dict> with the key SPKI-SHA256-BASE64")
            return nil
        }
        var key: SPKIHash?
        readFields(of: item) { field in
            if field.key == "SPKI-SHA256-BASE64" { key = hash(field) } else { unknown(field, among: .identity) }
        }
        return key.map { [Pin(key: $0, position: position)] }
    }
}
