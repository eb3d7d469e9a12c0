import FoundationEssentials
import PinlatchDeviceOpenSSL

extension HPKE {
    /// A KEM and an AEAD. The KDF is always HKDF-SHA256.
    package struct Suite: Hashable, Sendable {
        package let kem: KEM
        package let aead: AEAD

        package init(kem: KEM, aead: AEAD) {
            self.kem = kem
            self.aead = aead
        }

        static let p256: Self = .init(kem: .p256, aead: .aes256GCM)
        static let x25519: Self = .init(kem: .x25519, aead: .chaCha20Poly1305)

        /// RFC 9180 §5.1 and §7.3.
        var kdf: LabeledKDF {
            let aeadID: UInt8 =
                switch aead {
                case .aes128GCM: 1
                case .aes256GCM: 2
                case .chaCha20Poly1305: 3
                }
            return LabeledKDF(suiteID: Data("HPKE".utf8) + [0, kem.rawValue, 0, 1, 0, aeadID])
        }
    }

    /// The Diffie-Hellman KEMs, by their identifiers (RFC 9180 §7.1).
    package enum KEM: UInt8, Sendable {
        case p256 = 0x10
        case x25519 = 0x20

        var suite: Suite { self == .p256 ? .p256 : .x25519 }
        var name: String { self == .p256 ? "P-256" : "X25519" }
        var publicKeySize: Int { self == .p256 ? 65 : 32 }

        /// ExtractAndExpand (RFC 9180 §4.1).
        func sharedSecret(from agreed: [WipedBytes], context: Data) throws(OpenSSLError) -> WipedBytes {
            let kdf = LabeledKDF(suiteID: Data("KEM".utf8) + [0, rawValue])
            let key: WipedBytes = try kdf.extract("eae_prk", from: WipedBytes(joining: agreed))
            return try kdf.expand(key, "shared_secret", info: context, count: 32)
        }
    }

    /// LabeledExtract and LabeledExpand (RFC 9180 §4).
    struct LabeledKDF {
        let suiteID: Data

        func extract(_ label: String, from material: some ContiguousBytes, salt: any ContiguousBytes = Data())
            throws(OpenSSLError) -> WipedBytes
        {
            try KeyDerivation.extract(from: WipedBytes(joining: [prefix(label), material]), salt: salt)
        }

        func expand(_ key: WipedBytes, _ label: String, info: Data, count: Int) throws(OpenSSLError) -> WipedBytes {
            let length = Data([UInt8(truncatingIfNeeded: count >> 8), UInt8(truncatingIfNeeded: count)])
            return try KeyDerivation.expand(key, info: length + prefix(label) + info, count: count)
        }

        private func prefix(_ label: String) -> Data { Data("HPKE-v1".utf8) + suiteID + Data(label.utf8) }
    }
}
