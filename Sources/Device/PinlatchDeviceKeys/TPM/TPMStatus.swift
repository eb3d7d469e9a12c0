/// What a TPM says of itself.
public struct TPMStatus: Hashable, Sendable {
    /// The maker's code, such as `IFX` or `IBM`.
    public let manufacturer: String
    /// Whether it stores a certificate for an endorsement key. The certificate is not checked.
    public let hasEndorsementCertificate: Bool
    /// Without this password, anyone who can reach the TPM can reset `failedTries`, and so guess PINs without limit.
    public let hasLockoutPassword: Bool
    /// Whether it refuses every PIN for now.
    public let isLockedOut: Bool
    /// The wrong PINs that count towards lockout, from all keys and all programs.
    public let failedTries: Int
    /// The number of `failedTries` at which it locks.
    public let maximumTries: Int
    /// The running time after which it forgets one failed try. Zero means that it counts none.
    public let recoveryInterval: Duration
}
