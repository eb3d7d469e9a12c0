import PinlatchOpenSSL

/// Rules of RFC 5280 that OpenSSL keeps only in its strict mode, or not at all. That mode refuses ordinary private CAs;
/// these refuse none, nor any of Debian's roots.
extension CandidatePath {
    func checkProfile(for host: HostName) throws(Refusal) {
        for (index, member) in members.enumerated() {
            guard let fault = Self.fault(of: member.parsed, isIssuer: index > 0) else { continue }
            throw refusal(
                .untrustedChain, host, "\(member.name), in the chain of \(host), \(fault)",
                remedy: "That certificate breaks RFC 5280, and must be issued again.")
        }
    }

    /// OpenSSL compares constraints with the leaf's names, so `*.example.com` passes for an excluded `a.example.com`.
    func checkExclusions(of host: HostName) throws(Refusal) {
        let name: String = "." + host.description
        for issuer in issuers where !host.isIPAddress {
            for domain in issuer.parsed.nameConstraints?.excludedDomains ?? [] {
                // A leading dot excludes only what lies below the domain.
                let base: String = domain.lowercased()
                guard base.hasPrefix(".") ? host.description.hasSuffix(base) : name.hasSuffix("." + base) else {
                    continue
                }
                throw refusal(
                    .untrustedChain, host, "the name constraints of \(issuer.name) exclude \(host)",
                    remedy: "The server needs a certificate from a CA that may issue for this name.")
            }
        }
    }

    private static func fault(of certificate: ParsedCertificate, isIssuer: Bool) -> String? {
        if isIssuer, !certificate.isAuthority { return "signs a certificate, but its basic constraints don't say CA" }
        if isIssuer, !certificate.hasSubject { return "is a CA with no subject" }
        if !certificate.hasSubject, !certificate.hasCriticalAlternativeNames {
            return "has no subject, and no critical subjectAltName in its place"
        }
        if certificate.claimsCertificateSigning, !certificate.isAuthority { return "has keyCertSign, but is no CA" }
        if let constraints = certificate.nameConstraints {
            if !certificate.isAuthority { return "has name constraints, but is no CA" }
            if constraints.hasEmptyPart { return "has empty name constraints" }
        }
        for case .dns(let name) in certificate.alternativeNames where name.hasPrefix(".") {
            return "has a subjectAltName that starts with a dot"
        }
        return certificate.hasMalformedAuthorityAccess ? "has a malformed authorityInfoAccess" : nil
    }
}
