import FoundationEssentials
import PinlatchDeviceOpenSSL
import PinlatchPolicy

extension DeviceKey {
    /// A request for a certificate for this key, signed by it.
    ///
    /// - Parameters:
    ///   - subject: As RFC 4514 writes it, `CN=till-7,O=Example`, or as `openssl req` takes it, `/O=Example/CN=till-7`.
    ///     These two are the same name. A backslash escapes the next character. It may be empty if there is an
    ///     alternative name.
    ///   - dnsNames: Alternative names, which are written in lower case and Punycode. A wildcard is refused.
    ///   - uris: Alternative names, such as `spiffe://example.com/till/7`.
    public func certificateRequest(subject: String, dnsNames: [String] = [], uris: [String] = []) async throws
        -> CertificateRequest
    {
        let name = try SubjectName(subject)
        let alternatives: [RequestDraft.AlternativeName] = try dnsNames.map(Self.dnsName) + uris.map(Self.uri)
        guard !name.attributes.isEmpty || !alternatives.isEmpty else {
            throw KeyError(.badArgument, "the request names nobody; give a subject such as CN=till-7")
        }
        return try await perform { holder in
            let draft: RequestDraft = try failing(as: .unavailable) { try RequestDraft(key: holder.publicKey.key) }
            try failing(as: .badArgument) {
                for (type, value) in name.attributes { try draft.addToSubject(type, value) }
            }
            return try failing(as: .unavailable) {
                // RFC 5280 §4.2.1.6.
                try draft.addAlternativeNames(alternatives, isCritical: name.attributes.isEmpty)
                return CertificateRequest(derRepresentation: try draft.signed { try holder.signature(ofDigest: $0) })
            }
        }
    }

    private static func dnsName(_ text: String) throws -> RequestDraft.AlternativeName {
        // `InvalidHostName` gives advice for policies.
        guard let host = try? HostName(text) else {
            let fault: String =
                text.contains("*") ? "has a wildcard, which a device's request can't" : "is not a host name"
            throw KeyError(.badArgument, "\"\(text)\" \(fault); give each name in full, such as till-7.example.com")
        }
        guard !host.isIPAddress else { throw KeyError(.badArgument, "\(text) is an address; give a DNS name") }
        return .dns(host.description)
    }

    private static func uri(_ text: String) throws -> RequestDraft.AlternativeName {
        guard text.utf8.allSatisfy({ (0x21...0x7E).contains($0) }), !text.hasSuffix(":"),
            URL(string: text, encodingInvalidCharacters: false)?.scheme?.isEmpty == false
        else {
            throw KeyError(
                .badArgument, "\(text) is not an absolute URI in ASCII; write one such as spiffe://example.com/till/7")
        }
        return .uri(text)
    }
}

/// A signed request for a certificate (PKCS #10, RFC 2986). It holds no secret.
public struct CertificateRequest: Hashable, Sendable {
    /// The request in DER.
    public let derRepresentation: Data

    /// The request in PEM, as most CAs take it.
    public var pemRepresentation: String { PEMBlock(label: "CERTIFICATE REQUEST", der: derRepresentation).text }
}
