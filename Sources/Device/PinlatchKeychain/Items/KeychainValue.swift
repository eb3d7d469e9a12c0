import FoundationEssentials
import PinlatchDeviceKeys
import PinlatchDeviceOpenSSL

/// What an item is to hold. It shows in no description.
public struct KeychainValue: Sendable {
    let kind: KeychainItem.Kind
    let bytes: SecretBytes
    let holdsTPMKey: Bool

    init(_ kind: KeychainItem.Kind, _ bytes: SecretBytes, holdsTPMKey: Bool = false) {
        self.kind = kind
        self.bytes = bytes
        self.holdsTPMKey = holdsTPMKey
    }

    /// A password or a token.
    public static func password(_ password: SecretBytes) -> Self { Self(.password, password) }

    /// A password or a token, in UTF-8. Swift can't wipe the string itself.
    public static func password(_ password: String) -> Self { Self(.password, SecretBytes(password)) }

    /// The bytes of a key, of any algorithm.
    public static func key(_ key: SecretBytes) -> Self { Self(.key, key) }

    /// A device key, with the PIN that it has. A TPM's key makes the item device-only.
    public static func deviceKey(_ key: DeviceKey) -> Self {
        Self(.deviceKey, key.pemRepresentation, holdsTPMKey: key.storage.device != nil)
    }

    /// A certificate.
    public static func certificate(_ certificate: X509Certificate) -> Self {
        Self(.certificate, SecretBytes(certificate.der))
    }

    /// An identity whose key is a device key. A TPM's key makes the item device-only.
    public static func identity(certificates: [X509Certificate], key: DeviceKey) throws(KeychainError) -> Self {
        try identity(holdsTPMKey: key.storage.device != nil) {
            let chain: [X509Certificate] = try ClientIdentity(certificates: certificates, key: key).chain
            return StoredIdentity(chain: chain, pem: key.pemRepresentation, isDeviceKey: true)
        }
    }

    /// An identity from an unencrypted private key in PEM, of any kind that `ClientIdentity` takes.
    public static func identity(certificates: [X509Certificate], privateKeyPEM pem: SecretBytes) throws(KeychainError)
        -> Self
    {
        try identity {
            let key: AsymmetricKey = try StoredIdentity.key(in: pem)
            return try StoredIdentity(chain: ClientIdentity(among: certificates, key: key).chain, key: key)
        }
    }

    /// An identity from the contents of a PKCS #12 file. The passphrase is not kept, or needed again.
    public static func identity(pkcs12: Data, passphrase: String = "") throws(KeychainError) -> Self {
        try identity {
            let chain: [X509Certificate] = try ClientIdentity(pkcs12: pkcs12, passphrase: passphrase).chain
            guard let key = try PKCS12Archive(der: pkcs12, passphrase: passphrase).key else { throw Fields.malformed }
            return try StoredIdentity(chain: chain, key: key)
        }
    }

    private static func identity(holdsTPMKey: Bool = false, _ make: () throws -> StoredIdentity) throws(KeychainError)
        -> Self
    {
        do { return Self(.identity, SecretBytes(try make().encoded), holdsTPMKey: holdsTPMKey) } catch {
            throw KeychainError(error)
        }
    }
}
