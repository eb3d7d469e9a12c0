import FoundationEssentials
import PinlatchTestOpenSSL

/// The encoded fields of a certificate that CRLs, staples and SCTs refer to (RFC 5280 §4.1).
struct CertificateFields {
    let toBeSigned: Data
    let serialNumber: Data
    let subject: Data
    /// The key's BIT STRING, without its count of unused bits.
    let keyBits: Data

    init(_ der: Data) throws(TestKitError) {
        guard let body = DERElement.sequence(in: der)?.first?.children?.first,
            let fields = body.children.map({ Array($0.drop { !$0.isUniversal }) }), fields.count >= 6,
            let key = fields[5].children?.last
        else { throw TestKitError("the certificate is not in DER") }
        toBeSigned = body.encoding
        serialNumber = fields[0].encoding
        subject = fields[4].encoding
        keyBits = key.contents.dropFirst()
    }
}
