import FoundationEssentials
import PinlatchDeviceOpenSSL

extension HPKE {
    /// Seals a series of messages to one recipient. It can't be copied, since two copies would use one nonce twice.
    public struct Sender: ~Copyable, Sendable {
        /// What the recipient needs, besides the ciphertexts.
        public let encapsulatedKey: Data
        private var context: Context

        /// Starts a series. The arguments are those of `HPKE.seal`.
        public init(recipientKey: PublicKey, info: Data = Data(), authenticatedBy sender: PrivateKey? = nil)
            async throws
        {
            try await self.init(
                recipientKey.kem.suite, ephemeral: .generate(recipientKey.kem), recipientKey: recipientKey, info: info,
                sender: sender)
        }

        /// Encap and AuthEncap (RFC 9180 §4.1).
        package init(_ suite: Suite, ephemeral: PrivateKey, recipientKey: PublicKey, info: Data, sender: PrivateKey?)
            async throws
        {
            var agreed: [WipedBytes] = [try await ephemeral.agree(with: recipientKey, orFailAs: .badKey)]
            var keys: [PublicKey] = [ephemeral.publicKey, recipientKey]
            if let sender {
                agreed.append(try await sender.agree(with: recipientKey, orFailAs: .badKey))
                keys.append(sender.publicKey)
            }
            context = try failing(as: .unavailable) { try Context(suite, agreed: agreed, keys: keys, info: info) }
            encapsulatedKey = ephemeral.publicKey.rawRepresentation
        }

        /// Encrypts the next message. The recipient must open them in the same order.
        public mutating func seal(_ message: some ContiguousBytes, authenticating header: Data = Data())
            throws(KeyError) -> Data
        {
            try context.seal(message, header: header)
        }

        /// Derives up to 8,160 bytes that the recipient can derive too, such as the key of a reply. The context has at
        /// most 1,000 bytes.
        public func exportSecret(context label: Data, count: Int) throws(KeyError) -> SecretBytes {
            try context.export(context: label, count: count)
        }
    }
}
