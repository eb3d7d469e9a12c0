import CPinlatchOpenSSL

extension DerivationBudget {
    /// All that `PKCS12_parse` would derive. What can't be unpacked is left for that to report.
    mutating func spend(onArchive archive: OpaquePointer, passphrase: String) throws(KeyReadingFailure) {
        defer { ERR_clear_error() }
        var mac: UnsafePointer<X509_ALGOR>?
        var rounds: UnsafePointer<ASN1_INTEGER>?
        PKCS12_get0_mac(nil, &mac, nil, &rounds, archive)
        if let mac, OBJ_obj2nid(mac.pointee.algorithm) == NID_pbmac1 {
            try spend(onScheme: mac)
        } else {
            try spend(rounds: rounds)
        }
        let safes: OpaquePointer? = PKCS12_unpack_authsafes(archive)
        defer { OPENSSL_sk_pop_free(safes) { PKCS7_free($0?.assumingMemoryBound(to: PKCS7.self)) } }
        for element in Self.elements(of: safes) {
            let safe: UnsafeMutablePointer<PKCS7> = element.assumingMemoryBound(to: PKCS7.self)
            switch OBJ_obj2nid(safe.pointee.type) {
            case NID_pkcs7_data: try spend(onOwnedBags: PKCS12_unpack_p7data(safe))
            case NID_pkcs7_encrypted:
                guard let content = safe.pointee.d.encrypted?.pointee.enc_data?.pointee, content.enc_data != nil else {
                    throw .malformed
                }
                try spend(onScheme: content.algorithm)
                // An encrypted safe may hold encrypted keys. OpenSSL reads an empty passphrase in two ways.
                try spend(onOwnedBags: PKCS12_unpack_p7encdata(safe, passphrase, -1))
                if passphrase.isEmpty { try spend(onOwnedBags: PKCS12_unpack_p7encdata(safe, nil, 0)) }
            default: break
            }
        }
    }

    private mutating func spend(onOwnedBags bags: OpaquePointer?) throws(KeyReadingFailure) {
        defer { OPENSSL_sk_pop_free(bags) { PKCS12_SAFEBAG_free(OpaquePointer($0)) } }
        try spend(onBags: bags)
    }

    /// OpenSSL's parser has bounded the depth.
    private mutating func spend(onBags bags: OpaquePointer?) throws(KeyReadingFailure) {
        for element in Self.elements(of: bags) {
            let bag = OpaquePointer(element)
            if let sealed = PKCS12_SAFEBAG_get0_pkcs8(bag) { try spend(onKey: sealed) }
            try spend(onBags: PKCS12_SAFEBAG_get0_safes(bag))
        }
    }

    private static func elements(of stack: OpaquePointer?) -> [UnsafeMutableRawPointer] {
        (0..<max(0, OPENSSL_sk_num(stack))).compactMap { OPENSSL_sk_value(stack, $0) }
    }
}
