import FoundationEssentials
import PinlatchSupport

extension PolicyBuilder {
    func setTransparency(_ settings: CertificateTransparency, at place: Place) {
        guard settings.logListDate?.isInCalendar ?? true else {
            return log.error(at: place, "LogListDate is an impossible date; give one between the years 1 and 9999")
        }
        tables.transparency = Placed(settings, at: place)
        if settings.logList.timestamp != nil, settings.logListDate != nil {
            log.warning(at: place, "LogListDate has no effect, because the list has its own timestamp; remove it")
        }
        checkAge(of: settings, at: place)
        for entry in settings.logList.logs { checkCanCount(entry, at: place) }
        let current: [TransparencyLog] = settings.logList.logs.filter {
            [.qualified, .usable, .readOnly].contains($0.state)
        }
        if current.isEmpty || Set(settings.logList.logs.map(\.operatorName)).count < 2 {
            log.warning(
                at: place,
                "the log list lacks a current log or a second operator, which certificates need; use a complete list")
        }
    }

    /// Whether anything supplies a list is known only once the whole policy is in.
    func checkTransparency() {
        guard !namesLogList, tables.transparency == nil else { return }
        for place in transparencyDemands {
            log.error(
                at: place,
                "requires Certificate Transparency, but the policy has no log list; "
                    + "name one in Pinlatch > CertificateTransparency > LogList")
        }
    }

    private func checkCanCount(_ entry: TransparencyLog, at place: Place) {
        func warn(_ fault: String, _ mend: String) {
            log.warning(at: place, "the log \(entry.name.quoted) \(fault), so its SCTs never count; \(mend)")
        }
        if TransparencyLog.isMimic(id: entry.id) {
            warn(
                "is a mimic, whose private key is public", "a list that holds it is frozen, so use one that is kept up")
        } else if entry.temporalInterval?.isEmpty == true {
            warn("has an empty or unreadable temporal_interval", "give it a start_inclusive and a later end_exclusive")
        } else if entry.state == .readOnly, entry.stateSince == nil {
            warn("does not say when it became read-only", "give its state a timestamp")
        }
    }

    private func checkAge(of settings: CertificateTransparency, at place: Place) {
        let effect: String =
            switch settings.whenStale {
            case .enforce: "certificates from newer logs may be refused"
            case .skip where settings.date == nil: "is enforced all the same"
            case .skip: "Certificate Transparency is not checked"
            case .refuse: "every host that requires Certificate Transparency is refused"
            }
        guard let date = settings.date else {
            return log.warning(
                at: place,
                "the log list has no timestamp, so it counts as stale and \(effect); "
                    + "set LogListDate to the day on which it was fetched")
        }
        if settings.staleFrom <= now {
            log.warning(
                at: place,
                "the log list of \(date.timestamp) is stale (over 70 days old), so \(effect); fetch a new one")
        } else if date > now + 86_400 {
            let outcome = settings.whenStale == .refuse ? " and \(effect)" : ""
            log.warning(
                at: place,
                "the log list is dated \(date.timestamp), in the future, so it is not fresh\(outcome); "
                    + "check that date and the clock")
        }
    }
}
