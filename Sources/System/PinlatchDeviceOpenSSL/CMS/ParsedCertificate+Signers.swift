import CPinlatchOpenSSL
import FoundationEssentials

extension ParsedCertificate {
    /// Whether this key signed it, whichever issuer it names.
    package func isSigned(byKey key: AsymmetricKey) -> Bool {
        withExtendedLifetime(key) { discardingErrors { X509_verify(pointer, key.pointer) } == 1 }
    }

    /// The value of each extension that has this dotted identifier. A sound certificate has one at most.
    package func values(ofExtension oid: String) -> [Data] {
        ExtensionField.list(count: X509_get_ext_count(pointer)) { X509_get_ext(pointer, $0) }
            .filter { $0.oid == oid }.map(\.value)
    }
}
