import FoundationEssentials
import PinlatchSupport

extension PolicyBuilder {
    /// Adds an entry of `Pinlatch > ClientIdentities`.
    func addClientIdentity(_ name: String, _ entry: DomainIdentity, at place: Place) {
        checkDates(of: entry.identity.certificate, at: place)
        guard let domain = pinnedHost(name, at: place) else { return }
        let earlier: DomainTable<ClientIdentity>.Entry? = tables.clientIdentities.insert(
            DomainTable.Entry(
                domain: domain, includesSubdomains: entry.includesSubdomains, source: tables.source(place),
                value: entry.identity))
        guard let earlier else { return }
        log.error(at: place, "names the same host as \(earlier.source); a host has one identity, so remove one")
    }

    /// Only a warning: the server decides, and the policy's other hosts must go on working.
    private func checkDates(of certificate: X509Certificate, at place: Place) {
        if now < certificate.notBefore {
            log.warning(at: place, "the client certificate is not valid until \(certificate.notBefore.timestamp)")
        } else if certificate.notAfter < now + 30 * 86_400 {
            let verb: String = certificate.notAfter < now ? "expired" : "expires"
            log.warning(at: place, "the client certificate \(verb) at \(certificate.notAfter.timestamp); renew it")
        }
    }
}
