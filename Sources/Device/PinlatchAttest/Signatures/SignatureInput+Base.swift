import FoundationEssentials

extension SignatureInput {
    /// Bounds the method, the URL and the covered headers together.
    private static let baseLimit: Int = 64 << 10

    /// The signature base (RFC 9421 §2.5). `targetURI` is in the form that `PublicURL` gives.
    func base(method: String, targetURI: String, headers: [(name: String, value: String)]) throws(AttestationFailure)
        -> Data
    {
        var base: [UInt8] = []
        base.reserveCapacity(512)
        for name in components {
            base.append(UInt8(ascii: "\""))
            base += name.utf8
            base += "\": ".utf8
            if name.utf8.first == UInt8(ascii: "@") {
                let value: String = try Self.derived(name, method: method, targetURI: targetURI)
                try base.append(text: value, of: name, limit: Self.baseLimit)
            } else if try !base.append(field: name, of: headers, limit: Self.baseLimit) {
                throw AttestationFailure(
                    .signature, "the signed header \(name.prefix(64)) is missing; see that no proxy drops it")
            }
            base.append(UInt8(ascii: "\n"))
        }
        base += "\"@signature-params\": ".utf8
        write(to: &base)
        return Data(base)
    }

    /// RFC 9421 §2.2.
    private static func derived(_ name: String, method: String, targetURI: String) throws(AttestationFailure) -> String
    {
        if name == "@method" { return method }
        if name == "@target-uri" { return targetURI }
        let scheme: Substring = targetURI.prefix { $0 != ":" }
        let authority: Substring = targetURI[scheme.endIndex...].dropFirst(3).prefix { $0 != "/" }
        let resource: Substring = targetURI[authority.endIndex...]
        let path: Substring = resource.prefix { $0 != "?" }
        switch name {
        case "@scheme": return String(scheme)
        case "@authority": return String(authority)
        case "@request-target": return String(resource)
        case "@path": return String(path)
        case "@query": return "?" + resource[path.endIndex...].dropFirst()
        default:
            throw AttestationFailure(.malformed, "the component \(name.prefix(64)) is not supported; leave it out")
        }
    }
}
