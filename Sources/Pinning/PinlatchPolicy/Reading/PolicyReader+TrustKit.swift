import FoundationEssentials

/// `TSKConfiguration`.
extension PolicyReader {
    func readTrustKit(_ parent: Field) {
        let isSound: Bool = readFields(of: parent) { field in
            switch field.key {
            case "TSKPinnedDomains": readDomains(of: field, readTrustKitDomain)
            case "TSKSwizzleNetworkDelegates", "TSKIgnorePinningForUserDefinedTrustAnchors": _ = meantBoolean(field)
            default: ignore(field, isBesideStrictRule: true, because: PolicyKeys.trustKit.advice(for: field.key))
            }
        }
        if isSound, parent.value.entries?.contains(where: { $0.key == "TSKPinnedDomains" }) == false {
            log.warning(at: parent.place, "pins nothing; add TSKPinnedDomains")
        }
    }

    private func readTrustKitDomain(_ domain: Field) {
        var policy = DomainPolicy(whenPinsExpire: .unpin)
        var hashes: Field?
        var expiry: Date?
        var reach = Reach.host
        var exclusions: Set<Bool> = []
        var namesExclusion = false
        let isSound: Bool = readFields(of: domain) { field in
            switch field.key {
            case "TSKPublicKeyHashes": hashes = field
            case "TSKIncludeSubdomains": reach = self.reach(field)
            case "TSKEnforcePinning": policy.isReportOnly = boolean(field, tight: true) == false
            case "TSKExpirationDate": expiry = date(field)
            case "TSKExcludeSubdomainFromParentPolicy", "kSKExcludeSubdomainFromParentPolicy":
                namesExclusion = true
                if let isExcluded = boolean(field, tight: false) { exclusions.insert(isExcluded) }
            case "TSKReportUris": policy.reportURLs = trustKitReportURLs(field)
            case "TSKDisableDefaultReportUri": _ = meantBoolean(field)
            case "TSKPublicKeyAlgorithms", "TSKAdditionalTrustAnchors": _ = strings(field)
            default: unknown(field, among: .trustKitDomain)
            }
        }
        policy.includesSubdomains = reach != .host
        let window = ValidityWindow(notAfter: expiry)
        policy.pins = hashes.map { list in pins(list) { hash($0).map { [Pin(key: $0, window: window)] } } }

        if exclusions.count > 1 {
            log.error(at: domain.place, "the two spellings of TSKExcludeSubdomainFromParentPolicy disagree; keep one")
        } else if exclusions == [true], hashes != nil {
            log.error(at: domain.place, "is both pinned and excluded from pinning; remove the hashes or the exclusion")
        } else if !namesExclusion, hashes == nil, isSound {
            log.error(at: domain.place, "pins nothing; add TSKPublicKeyHashes")
        }
        if hashes != nil || exclusions == [true] {
            builder.addTrustKitDomain(domain.key, policy, at: domain.place)
            record(reach, of: domain, in: \.trustKitDomains)
        } else {
            // An exclusion that is switched off makes no entry, so the parent's pins still apply.
            _ = builder.pinnedHost(domain.key, at: domain.place)
        }
    }

    private func strings(_ field: Field) -> [String]? {
        list(field) { string($0, expected: "a <string>").map { [$0] } }
    }
}
