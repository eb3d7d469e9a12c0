import CPinlatchOpenSSL
import FoundationEssentials

/// The short hash by which OpenSSL files a distinguished name. Equal names have equal hashes; it proves nothing.
package struct NameHash: Hashable, Sendable {
    private let value: UInt

    init(_ name: OpaquePointer?) {
        value = discardingErrors { X509_NAME_hash_ex(name, nil, nil, nil) }
    }

    /// The hash of a certificate's subject, found without parsing its key, which is most of the cost of parsing it.
    package init?(subjectOf certificate: Data) {
        // RFC 5280 §4.1: an optional version, then the serial number, signature, issuer, validity and subject.
        guard let body = DERElement.sequence(in: certificate)?.first?.children?.first?.children,
            let subject = body.drop(while: { !$0.isUniversal }).dropFirst(4).first,
            let name = try? decodeDER(
                "a name", from: subject.encoding, free: X509_NAME_free, with: { d2i_X509_NAME(nil, $0, $1) })
        else { return nil }
        defer { X509_NAME_free(name) }
        self.init(name)
    }

    /// The name of a link that `openssl rehash` makes.
    package func fileName(_ index: Int) -> String {
        let digits = String(value, radix: 16)
        return String(repeating: "0", count: max(0, 8 - digits.count)) + "\(digits).\(index)"
    }
}
