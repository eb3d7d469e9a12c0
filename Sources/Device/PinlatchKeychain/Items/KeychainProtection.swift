import PinlatchDeviceKeys

/// A protection class: when an item's value can be read. A class that the group can't enforce is refused.
public struct KeychainProtection: Hashable, Sendable, CustomStringConvertible {
    /// The raw value is the key's place among the group's.
    enum Tier: Int, Comparable, Sendable {
        case always = 1
        case afterFirstUnlock = 2
        case whenUnlocked = 3

        static func < (left: Self, right: Self) -> Bool { left.rawValue < right.rawValue }
    }

    /// Its name, such as `when-unlocked`.
    public let description: String
    /// Whether its key needs this machine's TPM. Exports leave such items out.
    public let isDeviceOnly: Bool
    let tier: Tier

    /// With the key file or the TPM, and no passphrase.
    public static let always: Self = .init("always", .always)
    /// Once the passphrase has been given, also in the user's other processes.
    public static let afterFirstUnlock: Self = .init("after-first-unlock", .afterFirstUnlock)
    /// From `unlock` until `lock` or the timeout.
    public static let whenUnlocked: Self = .init("when-unlocked", .whenUnlocked)
    /// As `always`, and only with this TPM.
    public static let alwaysThisDeviceOnly: Self = always.deviceOnly
    /// As `afterFirstUnlock`, and only with this TPM.
    public static let afterFirstUnlockThisDeviceOnly: Self = afterFirstUnlock.deviceOnly
    /// As `whenUnlocked`, and only with this TPM.
    public static let whenUnlockedThisDeviceOnly: Self = whenUnlocked.deviceOnly
    /// As `whenUnlockedThisDeviceOnly`, in a group whose passphrase is a TPM's PIN.
    public static let whenPasscodeSet: Self = .init("when-passcode-set", .whenUnlocked, isDeviceOnly: true)

    package static let all: [Self] = [
        always, afterFirstUnlock, whenUnlocked, alwaysThisDeviceOnly, afterFirstUnlockThisDeviceOnly,
        whenUnlockedThisDeviceOnly, whenPasscodeSet,
    ]

    private init(_ name: String, _ tier: Tier, isDeviceOnly: Bool = false) {
        description = name
        self.tier = tier
        self.isDeviceOnly = isDeviceOnly
    }

    var deviceOnly: Self { isDeviceOnly ? self : Self(description + "-this-device-only", tier, isDeviceOnly: true) }
}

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
    public static let unrestricted: Self = .init(method: .unrestricted, secret: nil)

    /// A passphrase, stretched with scrypt. It still protects the item after an export and import.
    public static func passphrase(_ passphrase: SecretBytes) -> Self { Self(method: .passphrase, secret: passphrase) }

    /// A PIN that the TPM checks, and that counts towards its lockout. It makes the item device-only.
    public static func pin(_ pin: SecretBytes) -> Self { Self(method: .pin, secret: pin) }
}
