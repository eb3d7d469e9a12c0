extension PolicyBuilder {
    func setBlockedKeys(_ keys: [SPKIHash], at place: Place) {
        tables.blockedKeys = Set(keys)
        tables.blockedKeysSource = keys.isEmpty ? nil : tables.source(place)
    }

    func check(_ lists: [RevocationList], at place: Place) {
        guard lists.isEmpty else { return }
        log.error(at: place, "is empty; add a CRL, or remove the key if none is to be consulted")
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
