import CPinlatchOpenSSL
import FoundationEssentials

extension ParsedCertificate {
    /// The certificates with which `bytes` begin, one after another. A TPM pads what it stores.
    package static func leading(in bytes: Data, limit: Int) -> [ParsedCertificate] {
        bytes.withUnsafeBytes { raw in
            guard let start = raw.bytes else { return [] }
            var found: [ParsedCertificate] = []
            var cursor: UnsafePointer<UInt8>? = start
            while found.count < limit, let left = cursor.map({ raw.count - ($0 - start) }), left > 0,
                let read = discardingErrors({ d2i_X509(nil, &cursor, left) })
            {
                found.append(ParsedCertificate(retaining: read))
                X509_free(read)
            }
            return found
        }
    }

    /// Whether a key usage is absent, or allows the key to receive secrets.
    package var mayReceiveSecrets: Bool {
        discardingErrors { X509_get_key_usage(pointer) } & UInt32(KU_KEY_ENCIPHERMENT | KU_KEY_AGREEMENT) != 0
    }

    /// Whether it has the purpose tcg-kp-EKCertificate. The TCG's EK Credential Profile lets a certificate list no
    /// purposes, and then one of its alternative names must give a TPM's manufacturer.
    package var claimsEndorsementKey: Bool {
        if let purposes = elements(ofExtension: NID_ext_key_usage) {
            return purposes.contains { $0.encoding == Self.endorsementPurpose }
        }
        let directories: [DERElement] = (elements(ofExtension: NID_subject_alt_name) ?? []).filter {
            !$0.isUniversal && $0.tag == Int(GEN_DIRNAME)
        }
        // Below the tag are a name, its sets, and their attributes.
        var level: [DERElement] = directories
        for _ in 0..<3 { level = level.flatMap { $0.children ?? [] } }
        return level.contains { $0.contents.starts(with: Self.manufacturerAttribute) }
    }

    /// Runs RFC 5280 §6, for any purpose, up to one of `anchors`. Keys and hashes need 112 bits of strength.
    package func verifyEndorsementPath(through others: [ParsedCertificate], to anchors: [ParsedCertificate], at: Date)
        throws(PathFault)
    {
        guard let time = time_t(exactly: at.timeIntervalSince1970.rounded(.down)) else {
            throw PathFault(reason: "the time is out of range", depth: 0)
        }
        _ = try verifiedPath(from: self, through: others, to: anchors, strength: 2) { context in
            X509_STORE_CTX_set_time(context, 0, time)
            X509_STORE_CTX_set_depth(context, 8)
            return true
        }
    }

    /// Nil if the extension is absent, and empty if it is not a sequence.
    private func elements(ofExtension identifier: Int32) -> [DERElement]? {
        guard let found = X509_get_ext(pointer, X509_get_ext_by_NID(pointer, identifier, -1)) else { return nil }
        guard let value = X509_EXTENSION_get_data(found) else { return [] }
        return DERElement.sequence(in: Data(asn1: value))?.first?.children ?? []
    }

    /// 2.23.133.8.1 and 2.23.133.2.1.
    private static let endorsementPurpose: Data = .init([0x06, 0x05, 0x67, 0x81, 0x05, 0x08, 0x01])
    private static let manufacturerAttribute: Data = .init([0x06, 0x05, 0x67, 0x81, 0x05, 0x02, 0x01])
}
