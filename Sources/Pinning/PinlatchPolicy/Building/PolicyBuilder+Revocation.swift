import FoundationEssentials

extension PolicyBuilder {
    func setBlockedKeys(_ keys: [SPKIHash], at place: Place) {
        tables.blockedKeys = Set(keys)
        tables.blockedKeysSource = keys.isEmpty ? nil : tables.source(place)
    }

    func check(_ lists: [RevocationList], at place: Place) {
        guard lists.isEmpty else { return }
        log.error(at: place, "is empty; add a CRL, or remove the key if none is to be consulted")
    }

    /// `root` is the file that was read.
    func warnOfRevocationLists(in root: PlistValue) {
        let settings = root.entries?.first { $0.key == "Pinlatch" }?.value
        for item in settings?.entries?.first(where: { $0.key == "Domains" })?.value.entries ?? [] {
            guard let host = try? HostName(item.key.trimmed), let entry = tables.domains[host] else { continue }
            for notice in RevocationList.notices(for: entry.value.revocationLists ?? [], at: now) {
                log.warning(
                    at: entry.source.place,
                    "\(notice), and a stale list refuses its CA's certificates; get the next one")
            }
        }
    }

    /// Blocking wins, so such a pin or anchor admits nobody.
    func checkBlockedKeys() {
        guard !tables.blockedKeys.isEmpty else { return }
        for keys in trustedKeys {
            guard let key = keys.value.first(where: tables.blockedKeys.contains) else { continue }
            log.warning(at: keys.place, "\(key) is also in BlockedKeys, which wins; replace it here")
        }
    }
}
