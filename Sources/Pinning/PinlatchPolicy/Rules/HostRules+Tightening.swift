/// Ways to make a host's rules stricter. None of them lets through what was refused before.
extension HostRules {
    /// Takes back what a broad exemption loosened, since http and old TLS would go around the rule at `source`.
    mutating func withholdExemption(for source: RuleSource) {
        if !requiresForwardSecrecy {
            withheldExemption = forwardSecrecySource
            requiresForwardSecrecy = true
            forwardSecrecySource = source
        }
        if minimumTLS < .tls12 {
            withheldExemption = minimumTLSSource
            minimumTLS = .tls12
            minimumTLSSource = source
        }
        if allowsCleartext {
            withheldExemption = cleartextSource
            allowsCleartext = false
            cleartextSource = source
        }
    }

    /// Adds all that `other` asks for, and nothing that it allows.
    mutating func tighten(by other: HostRules) {
        tightenConnection(by: other)
        let known = Set(pinSets.map(\.source))
        pinSets += other.pinSets.filter { !known.contains($0.source) }
        // Anchors would also make their certificates trusted. As pins they only refuse.
        if let set = other.anchors, set.source != anchors?.source {
            let pins = set.anchors.map { Pin(key: $0.certificate.keyHash, window: $0.window) }
            pinSets.append(
                PinSet(
                    pins: pins, whenPinsExpire: .refuse, isReportOnly: false, domain: host, includesSubdomains: false,
                    source: set.source))
        }
        if let rule = other.transparency, transparency?.isReportOnly ?? true { transparency = rule }
        if other.stapling.strength > stapling.strength {
            stapling = other.stapling
            staplingSource = other.staplingSource
        }
        if let source = other.revocationListsSource, source != revocationListsSource {
            revocationLists += other.revocationLists
            revocationListsSource = source
        }
        reporting = other.reporting?.adding(reporting) ?? reporting
    }

    private mutating func tightenConnection(by other: HostRules) {
        if allowsCleartext, !other.allowsCleartext {
            allowsCleartext = false
            cleartextSource = other.cleartextSource
        }
        if other.minimumTLS > minimumTLS {
            minimumTLS = other.minimumTLS
            minimumTLSSource = other.minimumTLSSource
        }
        if !requiresForwardSecrecy, other.requiresForwardSecrecy {
            requiresForwardSecrecy = true
            forwardSecrecySource = other.forwardSecrecySource
        }
    }
}
