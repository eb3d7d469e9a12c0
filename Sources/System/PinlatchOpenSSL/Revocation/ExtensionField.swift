import CPinlatchOpenSSL
import FoundationEssentials

/// An extension of a CRL, of an OCSP response, or of an entry in either.
package struct ExtensionField: Sendable {
    /// The identifier, in dotted form.
    package let oid: String
    /// OpenSSL's name for it, or the identifier if it has none.
    package let name: String
    package let isCritical: Bool
    /// The contents of its OCTET STRING.
    package let value: Data

    package static func list(count: Int32, at item: (Int32) -> OpaquePointer?) -> [ExtensionField] {
        (0..<max(0, count)).compactMap(item).map { field in
            ExtensionField(
                oid: text(of: X509_EXTENSION_get_object(field), isDotted: true),
                name: text(of: X509_EXTENSION_get_object(field), isDotted: false),
                isCritical: X509_EXTENSION_get_critical(field) != 0,
                value: X509_EXTENSION_get_data(field).map { Data(asn1: $0) } ?? Data())
        }
    }

    private static func text(of object: OpaquePointer?, isDotted: Bool) -> String {
        var text: [CChar] = [CChar](repeating: 0, count: 128)
        _ = discardingErrors { OBJ_obj2txt(&text, Int32(text.count), object, isDotted ? 1 : 0) }
        return String(decoding: text.prefix { $0 != 0 }.map(UInt8.init(bitPattern:)), as: UTF8.self)
    }
}
