import FoundationEssentials
import PinlatchDeviceOpenSSL

extension HPKE {
    /// What a sender and a recipient share: the result of the key schedule, and a count of messages (RFC 9180 §5).
    struct Context: Sendable {
        private let suite: Suite
        private let key: WipedBytes
        private let baseNonce: WipedBytes
        private let exporterSecret: WipedBytes
        private var sequence: UInt64 = 0

        /// `agreed` has the Diffie-Hellman results, and `keys` the ephemeral key, the recipient's, and any sender's.
        init(_ suite: Suite, agreed: [WipedBytes], keys: [PublicKey], info: Data) throws(OpenSSLError) {
            let shared: WipedBytes = try suite.kem.sharedSecret(
                from: agreed, context: Data(keys.flatMap(\.rawRepresentation)))
            let kdf: LabeledKDF = suite.kdf
            let mode: UInt8 = agreed.count == 2 ? 2 : 0
            let noPSK: Data = try kdf.extract("psk_id_hash", from: Data()).data
            let schedule = Data([mode]) + noPSK + (try kdf.extract("info_hash", from: info).data)
            let secret: WipedBytes = try kdf.extract("secret", from: Data(), salt: shared)
            self.suite = suite
            key = try kdf.expand(secret, "key", info: schedule, count: suite.aead.keySize)
            baseNonce = try kdf.expand(secret, "base_nonce", info: schedule, count: AEAD.nonceSize)
            exporterSecret = try kdf.expand(secret, "exp", info: schedule, count: 32)
        }

        mutating func seal(_ message: some ContiguousBytes, header: Data) throws(KeyError) -> Data {
            let sealed: Data = try failing(as: .unavailable) {
                try suite.aead.seal(message, key: key, nonce: nonce, authenticating: header)
            }
            sequence += 1
            return sealed
        }

        mutating func open(_ sealed: Data, header: Data) throws(KeyError) -> WipedBytes {
            let message: WipedBytes? = try failing(as: .unavailable) {
                try suite.aead.open(sealed, key: key, nonce: nonce, authenticating: header)
            }
            guard let message else {
                throw KeyError(
                    .cannotOpen,
                    "the message was changed, cut or reordered, or was sealed with another key, sender, info or context; use the ones that it was sealed with"
                )
            }
            sequence += 1
            return message
        }

        func export(context: Data, count: Int) throws(KeyError) -> SecretBytes {
            guard context.count <= 1000 else {
                throw KeyError(
                    .badArgument, "an export's context has at most 1,000 bytes, not \(context.count); pass its hash")
            }
            return SecretBytes(
                try failing(as: .badArgument) {
                    try suite.kdf.expand(exporterSecret, "sec", info: context, count: count)
                })
        }

        private var nonce: Data {
            var nonce: Data = baseNonce.data
            for index in 0..<8 {
                nonce[AEAD.nonceSize - 1 - index] ^= UInt8(truncatingIfNeeded: sequence >> (8 * index))
            }
            return nonce
        }
    }
}
