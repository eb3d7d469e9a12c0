/// `NSExceptionDomains`.
extension PolicyReader {
    func readExceptions(_ parent: Field) {
        guard let entries = lenientEntries(parent), builder.admit(domains: entries.count, at: parent.place) else {
            return
        }
        let isStrict: Bool = entries.contains(where: Self.holdsStrictRule)
        for field in lastOfEach(entries, in: parent) where !log.isFull {
            // One </dict> too many or too few puts a key here, where it would pass for a host of one label.
            if Self.policyKeys.contains(field.key) {
                ignore(field, isBesideStrictRule: isStrict, because: PolicyKeys.nowhere.advice(for: field.key))
            } else if let entries = lenientEntries(field, isBesideStrictRule: isStrict) {
                readException(entries, in: field)
            } else {
                keepRestrictions(of: field, isException: true)
            }
        }
    }

    /// Whether the entry is, or holds, a minimum of TLS 1.3 or a demand for Certificate Transparency.
    static func holdsStrictRule(_ entry: PlistValue.Entry) -> Bool {
        entry.value.string == "TLSv1.3"
            || (entry.key == "NSRequiresCertificateTransparency" && !entry.value.clearlyMeansNo)
            || entry.value.entries?.contains(where: holdsStrictRule) == true
    }

    private func readException(_ entries: [PlistValue.Entry], in domain: Field) {
        var rules = ConnectionRules(at: domain.place)
        var reach = Reach.host
        let isStrict: Bool = entries.contains(where: Self.holdsStrictRule)
        for (key, field) in modernized(lastOfEach(entries, in: domain, isBesideStrictRule: isStrict)) {
            switch key {
            case "NSIncludesSubdomains" where field.value.meantBoolean != nil: reach = self.reach(field)
            case "NSExceptionAllowsInsecureHTTPLoads":
                rules.allowsCleartext = lenientBoolean(field, tight: false) ?? rules.allowsCleartext
            case "NSExceptionRequiresForwardSecrecy":
                rules.requiresForwardSecrecy = lenientBoolean(field, tight: true) ?? rules.requiresForwardSecrecy
            case "NSExceptionMinimumTLSVersion": rules.minimumTLS = minimumTLS(field) ?? rules.minimumTLS
            case "NSRequiresCertificateTransparency":
                rules.requiresTransparency = lenientBoolean(field, tight: true) ?? rules.requiresTransparency
            case "NSExceptionRequiresNIAPTLSPackageVersion": refuseNIAP(field)
            case _ where detector.meansSubdomains(key) && !field.value.clearlyMeansNo && !field.value.isContainer:
                let advice =
                    key == "NSIncludesSubdomains"
                    ? "found \(field.value.summary); write <true/> or <false/>" : PolicyKeys.exception.advice(for: key)
                if isStrict {
                    ignore(field, isBesideStrictRule: true, because: advice)
                } else {
                    warnOfDoubtfulReach(at: field.place, because: advice)
                }
                if reach == .host { reach = .doubtful }
            default: ignore(field, isBesideStrictRule: isStrict, because: PolicyKeys.exception.advice(for: key))
            }
        }
        builder.addException(
            domain.key, rules, includesSubdomains: reach != .host, at: domain.place, isStrict: false)
        record(reach, of: domain, in: \.exceptions)
    }

    /// The fields under their modern keys. An old key gives way to the modern one, or else to a later old one.
    private func modernized(_ fields: [Field]) -> [(key: String, field: Field)] {
        fields.compactMap { field in
            guard let modern = Self.modernKeys[field.key] else { return (field.key, field) }
            let winner: Field? =
                fields.first { $0.key == modern } ?? fields.last { Self.modernKeys[$0.key] == modern }
            if let winner, winner.key != field.key {
                ignore(field, because: "this is an old name, and \(winner.key) wins; keep only \(modern)")
                return nil
            }
            log.warning(at: field.place, "this is an old name; write \(modern)")
            return (modern, field)
        }
    }

    private func minimumTLS(_ field: Field) -> Placed<TLSProtocolVersion>? {
        if let version = field.value.string.flatMap({ Self.versions[$0] }) { return Placed(version, at: field.place) }
        ignore(field, because: "found \(field.value.summary); write TLSv1.0, TLSv1.1, TLSv1.2 or TLSv1.3")
        return nil
    }

    private static let versions: [String: TLSProtocolVersion] = [
        "TLSv1.0": .tls10, "TLSv1.1": .tls11, "TLSv1.2": .tls12, "TLSv1.3": .tls13,
    ]

    private static let modernKeys: [String: String] = {
        var keys: [String: String] = [:]
        for modern in PolicyKeys.exception.names where modern.hasPrefix("NSException") {
            for prefix in ["NSThirdParty", "NSTemporary", "NSTemporaryThirdParty"] {
                keys[prefix + modern.dropFirst(2)] = modern
            }
        }
        return keys
    }()
}
