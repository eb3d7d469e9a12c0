import CPinlatchOpenSSL
import FoundationEssentials

extension ParsedCertificate {
    /// The certificates with which `bytes` begin, as a TPM stores them: each perhaps after a header, and before padding.
    package static func leading(in bytes: Data, limit: Int) -> [ParsedCertificate] {
        var rest: Data = bytes
        var found: [ParsedCertificate] = []
        while found.count < limit {
            rest = rest.drop { $0 == 0 || $0 == 0xff }
            // TCG_PCCLIENT_STORED_CERT, with a size; then perhaps the tag of TCG_FULL_CERT (PC Client specification 1.21).
            if rest.starts(with: [0x10, 0x01, 0x00]) { rest = rest.dropFirst(5) }
            if rest.starts(with: [0x10, 0x02]) { rest = rest.dropFirst(2) }
            let size: Int? = rest.withUnsafeBytes { raw in
                var cursor: UnsafePointer<UInt8>? = raw.bytes
                guard let start = cursor, let read = discardingErrors({ d2i_X509(nil, &cursor, raw.count) }) else {
                    return nil
                }
                found.append(ParsedCertificate(retaining: read))
                X509_free(read)
                return cursor.map { $0 - start }
            }
            guard let size else { break }
            rest = rest.dropFirst(size)
        }
        return found
    }

    /// Whether a key usage is absent, or allows the key to receive secrets.
    package var mayReceiveSecrets: Bool {
        discardingErrors { X509_get_key_usage(pointer) } & UInt32(KU_KEY_ENCIPHERMENT | KU_KEY_AGREEMENT) != 0
    }

    /// Whether it has the purpose tcg-kp-EKCertificate. The TCG's EK Credential Profile lets a certificate list no
    /// purposes, and then one of its alternative names must give a TPM's manufacturer. Google Cloud's have neither, but
    /// describe a machine; only their key usage tells them from those of its signing keys.
    package var claimsEndorsementKey: Bool {
        if let purposes = elements(ofExtension: NID_ext_key_usage) {
            return purposes.contains { $0.encoding == Self.endorsementPurpose }
        }
        if isOfGoogleCloudMachine, elements(ofExtension: NID_key_usage) != nil { return true }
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

    private var isOfGoogleCloudMachine: Bool {
        guard let identifier = OBJ_txt2obj("1.3.6.1.4.1.11129.2.1.21", 1) else { return false }
        defer { ASN1_OBJECT_free(identifier) }
        return X509_get_ext_by_OBJ(pointer, identifier, -1) >= 0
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
