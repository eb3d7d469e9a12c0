import FoundationEssentials
import PinlatchDeviceOpenSSL

extension DeviceKey {
    /// Encrypts a secret of up to 1 MiB so that only this key can open it, and a change is noticed.
    ///
    /// Whoever has once obtained `sharedSecret(with: publicKey)`, as anyone who could use the key might have, can forge
    /// sealed secrets for good. They can't read any with it.
    ///
    /// `context` says what the secret is for. It is not stored, and `unseal` needs the same.
    public func seal(_ secret: SecretBytes, context: Data = Data()) async throws -> Data {
        guard secret.count <= 1 << 20 else {
            throw KeyError(
                .badArgument, "a sealed secret has at most 1 MiB; seal a key, and encrypt the rest with that")
        }
        var sender = try await HPKE.Sender(
            recipientKey: HPKE.PublicKey(publicKey), info: Self.sealingLabel, authenticatedBy: HPKE.PrivateKey(self))
        return try Self.sealingHeader + sender.encapsulatedKey + sender.seal(secret, authenticating: context)
    }

    /// Opens what `seal` made.
    public func unseal(_ sealed: Data, context: Data = Data()) async throws -> SecretBytes {
        let body: Data = sealed.dropFirst(Self.sealingHeader.count)
        guard sealed.starts(with: Self.sealingHeader) else {
            let isNewer: Bool = sealed.starts(with: Self.sealingHeader.dropLast()) && !body.isEmpty
            throw KeyError(
                .cannotOpen,
                isNewer
                    ? "the secret is sealed in another version of the format; upgrade Pinlatch"
                    : "this is not a sealed secret; give what `seal` returned")
        }
        let size: Int = HPKE.Suite.p256.kem.publicKeySize
        var recipient = try await HPKE.Recipient(
            privateKey: HPKE.PrivateKey(self), info: Self.sealingLabel, encapsulatedKey: body.prefix(size),
            authenticatedBy: HPKE.PublicKey(publicKey))
        return SecretBytes(try recipient.openWiped(body.dropFirst(size), authenticating: context))
    }

    /// A tag, and the format's version.
    private static let sealingHeader: Data = .init("PLS".utf8) + [1]
    /// Keeps sealed secrets apart from the app's own HPKE messages.
    private static var sealingLabel: Data { Data("Pinlatch sealed secret 1".utf8) }
}
