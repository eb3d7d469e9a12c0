import PinlatchDeviceKeys

/// A secret of an item's own, which each read or change of it needs, on top of its class.
public struct KeychainAccessControl: Sendable {
    enum Method: UInt8, Sendable {
        case unrestricted = 0
        case passphrase = 1
        case pin = 2
    }

    let method: Method
    let secret: SecretBytes?

    /// The class alone decides.
    public static let unrestricted: Self = Self(method: .unrestricted, secret: nil)

    /// A passphrase, stretched with scrypt. It still guards the item after an export and import.
    public static func passphrase(_ passphrase: SecretBytes) -> Self { Self(method: .passphrase, secret: passphrase) }

    /// A PIN that the TPM checks, and that counts towards its lockout. It makes the item device-only.
    public static func pin(_ pin: SecretBytes) -> Self { Self(method: .pin, secret: pin) }
}
