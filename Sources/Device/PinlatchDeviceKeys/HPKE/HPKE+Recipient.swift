import FoundationEssentials
import PinlatchDeviceOpenSSL

extension HPKE {
    /// Opens a `Sender`'s messages, in their order. A wrong key or sender shows when the first is opened.
    public struct Recipient: ~Copyable, Sendable {
        private var context: Context

        /// Starts on a series. The other arguments are those of `HPKE.open`.
        public init(
            privateKey: PrivateKey, info: Data = Data(), encapsulatedKey: Data, authenticatedBy sender: PublicKey? = nil
        ) async throws {
            try await self.init(
                privateKey.publicKey.kem.suite, privateKey: privateKey, info: info, encapsulatedKey: encapsulatedKey,
                sender: sender)
        }

        /// Decap and AuthDecap (RFC 9180 §4.1).
        package init(_ suite: Suite, privateKey: PrivateKey, info: Data, encapsulatedKey: Data, sender: PublicKey?)
            async throws
        {
            guard let ephemeral = try? PublicKey(encapsulatedKey, kem: suite.kem) else {
                throw KeyError(
                    .cannotOpen,
                    "the message does not start with a \(suite.kem.name) key; it is cut or changed, or is for a key of another kind"
                )
            }
            var agreed: [WipedBytes] = [try await privateKey.agree(with: ephemeral, orFailAs: .cannotOpen)]
            var keys: [PublicKey] = [ephemeral, privateKey.publicKey]
            if let sender {
                agreed.append(try await privateKey.agree(with: sender, orFailAs: .badKey))
                keys.append(sender)
            }
            context = try failing(as: .unavailable) { try Context(suite, agreed: agreed, keys: keys, info: info) }
        }

        /// Decrypts the next message. A failure leaves the count of messages as it was.
        public mutating func open(_ ciphertext: Data, authenticating header: Data = Data()) throws(KeyError) -> Data {
            try openWiped(ciphertext, authenticating: header).data
        }

        /// Derives the same bytes as the sender's `exportSecret`.
        public func exportSecret(context label: Data, count: Int) throws(KeyError) -> SecretBytes {
            try context.export(context: label, count: count)
        }

        mutating func openWiped(_ ciphertext: Data, authenticating header: Data) throws(KeyError) -> WipedBytes {
            try context.open(ciphertext, header: header)
        }
    }
}
