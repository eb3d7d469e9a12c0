extension HostRules {
    /// The entry of `NSExceptionDomains` that would leave this host's rules as they are. An entry inherits nothing, so
    /// a new one has to start from this.
    package var equivalentException: DomainException {
        DomainException(
            allowsInsecureHTTPLoads: allowsCleartext, minimumTLS: minimumTLS,
            requiresForwardSecrecy: requiresForwardSecrecy,
            requiresCertificateTransparency: transparency?.source.keyPath.hasPrefix("Pinlatch") == false)
    }

    /// These rules, with the cleartext, version and key exchange of an exception that names the host itself.
    package func loosened(by exception: DomainException) -> HostRules {
        var rules: HostRules = self
        rules.allowsCleartext = exception.allowsInsecureHTTPLoads
        rules.minimumTLS = exception.minimumTLS
        rules.requiresForwardSecrecy = exception.requiresForwardSecrecy
        rules.minimumTLSSource = nil
        rules.forwardSecrecySource = nil
        rules.isCleartextBroad = false
        rules.withheldExemption = nil
        return rules
    }
}
