import FoundationEssentials

/// The servers that the library itself contacts: those of updates and of reports.
extension PolicyBuilder {
    func add(_ updates: UpdateSource, at place: Place) {
        check(serviceURL: updates.url, at: place.key("URL"))
        setUpdates(updates, at: place)
    }

    /// Takes a source whose URL has been checked.
    func setUpdates(_ updates: UpdateSource, at place: Place) {
        if updates.signingKeys.isEmpty {
            log.error(at: place, "has no SigningKeys; add the public key that `pinlatch update keygen` prints")
        } else if updates.signingKeys.count > PolicyLimits.signingKeys {
            log.error(at: place, "SigningKeys passes the limit of \(PolicyLimits.signingKeys) keys")
        } else if case let most = min(Set(updates.signingKeys).count, PolicyLimits.signatures),
            !(1...most).contains(updates.threshold)
        {
            log.error(
                at: place,
                "Threshold must be from 1 to \(most); it counts different keys of SigningKeys, up to \(PolicyLimits.signatures)"
            )
        }
        tables.updates = updates
    }

    func setSerial(_ serial: Int, at place: Place) {
        guard serial >= 0 else { return log.error(at: place, "is negative; count up from 0") }
        guard serial < .max else { return log.error(at: place, "leaves no higher number for an update; lower it") }
        tables.serial = serial
    }

    func setExpiry(_ date: Date, at place: Place) {
        guard date.isInCalendar else {
            return log.error(at: place, "is an impossible date; give one between the years 1 and 9999")
        }
        tables.expires = date
    }

    func check(serviceURL url: URL, at place: Place) {
        if let fault = url.serviceFault { log.error(at: place, fault) }
    }
}

extension URL {
    /// Why updates or reports can't use this URL. It is not repeated, since it may hold a token.
    var serviceFault: String? {
        guard scheme?.lowercased() == "https" else { return "is not an https URL; start it with https://" }
        guard user == nil, password == nil else {
            return "holds a user name or password, which is never sent; remove it"
        }
        guard let name = host(percentEncoded: false), !name.isEmpty else {
            return "has no host; add one after https://"
        }
        do { _ = try HostName(name) } catch { return error.description }
        return (1...65_535).contains(port ?? 443) ? nil : "has an impossible port; give one from 1 to 65535"
    }
}
