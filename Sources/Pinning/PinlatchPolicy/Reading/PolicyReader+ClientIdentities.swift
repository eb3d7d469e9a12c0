extension PolicyReader {
    /// An entry of `Pinlatch > ClientIdentities`.
    func readClientIdentity(_ entry: Field) {
        var certificate: Field?
        var key: Field?
        var subdomains: Reach = .host
        readFields(of: entry) { field in
            switch field.key {
            case "Certificate": certificate = field
            case "PrivateKey": key = field
            case "IncludesSubdomains": subdomains = reach(field)
            case "Passphrase", "Password":
                log.error(
                    at: field.place,
                    "a policy holds no passphrase; load the identity in code, and add it with adding(clientIdentities:)"
                )
            default: unknown(field, among: .clientIdentity)
            }
        }
        guard let certificate, let key else {
            return log.error(at: entry.place, "needs both Certificate and PrivateKey; they may name the same file")
        }
        guard let identity = files.identity(certificate: certificate, key: key, of: entry) else { return }
        builder.addClientIdentity(
            entry.key, DomainIdentity(identity, includesSubdomains: subdomains == .subdomains), at: entry.place)
        if subdomains == .doubtful { builder.shield(entry.key, at: entry.place) }
    }
}
