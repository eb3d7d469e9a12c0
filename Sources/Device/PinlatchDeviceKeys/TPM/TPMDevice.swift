import PinlatchDeviceOpenSSL
import PinlatchSupport

/// A TPM 2.0, named by its TCTI. Nothing is opened until a key is made or used.
public struct TPMDevice: Hashable, Sendable {
    /// How tpm2-tss reaches it, such as `device:/dev/tpmrm0` or `swtpm:path=/run/swtpm.sock`.
    public let tcti: String

    /// The TPM at this TCTI.
    public init(tcti: String) { self.tcti = tcti }

    /// The machine's TPM, through the kernel's resource manager.
    public static let system: Self = .init(tcti: "device:/dev/tpmrm0")
}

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

extension TPMDevice {
    /// Asks the TPM about itself. It throws `KeyError`, or `CancellationError`.
    public func status() async throws -> TPMStatus {
        #if TPM
            try await BlockingQueue().run { try transaction { try TPMStatus(asking: $0) } }
        #else
            throw Self.notBuilt
        #endif
    }

    func generateKey(pin: WipedBytes?) throws(KeyError) -> any KeyHolder {
        #if TPM
            try TPMKey(generatingIn: self, pin: pin)
        #else
            throw Self.notBuilt
        #endif
    }

    func key(pem: WipedBytes, pin: WipedBytes?) throws(KeyError) -> any KeyHolder {
        #if TPM
            try TPMKey(pem: pem, in: self, pin: pin)
        #else
            throw Self.notBuilt
        #endif
    }

    package static let notBuilt: KeyError = .init(
        .noTPM, "Pinlatch was built without TPM support; turn on its package trait TPM, and install libtss2-dev")
}
