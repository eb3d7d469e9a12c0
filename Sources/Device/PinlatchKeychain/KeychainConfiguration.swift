import FoundationEssentials
import Glibc
import PinlatchDeviceKeys

/// Which access group to open, and what protects it. A group keeps the protectors that it was made with.
public struct KeychainConfiguration: Sendable {
    /// Each group has its own keys and its own protectors, and sees only its own items. `default` by default.
    public var accessGroup: String = "default"

    /// A file of at least 32 random bytes, such as a systemd credential, that opens the class `always`. It must
    /// belong to the process's user or to root, and be closed to others.
    public var keyFile: URL?

    /// The TPM for device-only classes, PINs and stored TPM keys. In a group with neither a passphrase nor a
    /// `keyFile`, it opens the class `always` too. None by default.
    public var tpm: TPMDevice?

    /// Has the TPM open the class `always` in a new group that has a passphrase. Whoever reaches the TPM and the file
    /// can then list all of the group's items without that passphrase. Off by default.
    public var tpmOpensAlways: Bool = false

    /// Has the TPM check the passphrase, as a PIN, in place of scrypt. Guesses are then limited by the TPM's lockout,
    /// and the group opens on this machine only. Off by default.
    public var passphraseIsTPMPIN: Bool = false

    /// Whether to make the file and the group if they don't exist. On by default.
    public var createsIfMissing: Bool = true

    /// The Unix user that must own the file: the process's own by default. Only root can name another.
    public var owner: uid_t = geteuid()

    /// How long the class `whenUnlocked` stays open after each unlock: five minutes by default. Nil is until `lock()`.
    public var lockTimeout: Duration? = .seconds(300)

    /// How long after each unlock the class `afterFirstUnlock` can be opened anew without the passphrase: a day by
    /// default. Nil is until the machine restarts.
    public var cacheTimeout: Duration? = .seconds(86_400)

    /// Whether the user's other processes share that cache, through the kernel keyring. On by default. When it is off,
    /// or the kernel refuses, the cache is this process's alone.
    public var usesKernelKeyring: Bool = true

    /// The base-2 logarithm of scrypt's N for what is sealed from now on. 17 takes 128 MiB, and is OWASP's figure.
    package var scryptCost: UInt8 = 17
    package var now: @Sendable () -> ContinuousClock.Instant = { .now }

    /// The defaults, but for what is given.
    public init(accessGroup: String = "default", keyFile: URL? = nil, tpm: TPMDevice? = nil) {
        self.accessGroup = accessGroup
        self.keyFile = keyFile
        self.tpm = tpm
    }

    func check() throws(KeychainError) {
        guard (1...KeychainItem.textLimit).contains(accessGroup.utf8.count) else {
            throw KeychainError(.badArgument, "an access group's name has 1 to \(KeychainItem.textLimit) bytes")
        }
        for case let timeout? in [lockTimeout, cacheTimeout]
        where timeout <= .zero || timeout > .seconds(366 * 86_400) {
            throw KeychainError(.badArgument, "a timeout is more than zero and at most a year; give nil for none")
        }
        guard tpm != nil || !passphraseIsTPMPIN else {
            throw KeychainError(.unenforceable, "a passphrase can be a TPM's PIN only with a TPM; configure one")
        }
        guard !tpmOpensAlways || (tpm != nil && keyFile == nil) else {
            throw KeychainError(.unenforceable, "for a TPM to open the class always, configure one, and no key file")
        }
    }

    func requireTPM() throws(KeychainError) -> TPMDevice {
        guard let tpm else { throw KeychainError(.noTPM, "this needs a TPM, and none is configured; name it") }
        return tpm
    }
}
