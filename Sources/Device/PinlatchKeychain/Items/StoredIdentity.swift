import FoundationEssentials
import PinlatchDeviceKeys
import PinlatchDeviceOpenSSL
import PinlatchSupport

/// The value of an item of the kind `identity`.
struct StoredIdentity: Sendable {
    let chain: [X509Certificate]
    let pem: SecretBytes
    let isDeviceKey: Bool

    var encoded: WipedBytes {
        let head: [any ContiguousBytes] = [Fields.number(isDeviceKey ? 1 : 0), pem]
        return Fields.join(head + chain.map(\.der))
    }

    func identity(pin: SecretBytes?, _ configuration: KeychainConfiguration) async throws -> ClientIdentity {
        if isDeviceKey {
            return try await ClientIdentity(certificates: chain, key: DeviceKey(stored: pem, pin: pin, configuration))
        }
        guard pin == nil else { throw KeychainError(.wrongPIN, "the identity's key has no PIN; give none") }
        return try await BlockingQueue().run { try ClientIdentity(among: chain, key: Self.key(in: pem)) }
    }

    static func key(in pem: SecretBytes) throws(KeychainError) -> AsymmetricKey {
        do { return try AsymmetricKey.reading(pem: pem.wiped, passphrase: nil).key } catch {
            throw KeychainError(
                .badArgument, "no whole, unencrypted private key was found; give PEM with a BEGIN PRIVATE KEY line")
        }
    }
}

extension StoredIdentity {
    init(chain: [X509Certificate], key: AsymmetricKey) throws {
        self.init(chain: chain, pem: SecretBytes(try key.privateKeyPEM(passphrase: nil)), isDeviceKey: false)
    }

    init(decoding bytes: WipedBytes) throws {
        var fields = Fields(bytes)
        isDeviceKey = try fields.number() != 0
        pem = SecretBytes(try fields.next())
        var certificates: [X509Certificate] = []
        while !fields.isAtEnd { certificates.append(try X509Certificate(der: fields.next().data)) }
        chain = certificates
    }
}

extension DeviceKey {
    /// The key's own text may say where it lives, since the keychain has authenticated it.
    init(stored pem: SecretBytes, pin: SecretBytes?, _ configuration: KeychainConfiguration) async throws {
        let storage: KeyStorage = pem.holdsTPMKey ? .tpm(try configuration.requireTPM()) : .software
        try await self.init(pemRepresentation: pem, in: storage, pin: pin)
    }
}
