import PinlatchDeviceOpenSSL
import PinlatchSupport

/// A TPM 2.0, named by its TCTI. Nothing is opened until a key is made or used.
public struct TPMDevice: Hashable, Sendable {
    /// How tpm2-tss reaches it, such as `device:/dev/tpmrm0` or `swtpm:path=/run/swtpm.sock`.
    public let tcti: String

    /// How long a call may take, with its wait for a turn. An enrolment's calls get six times as long, since a chip may
    /// need a minute to derive its endorsement key.
    public var timeLimit: Duration
    let ownerPassword: SecretBytes?
    let endorsementPassword: SecretBytes?

    /// The TPM at this TCTI. A password is used only if the TPM has one and the call needs it.
    ///
    /// - Parameters:
    ///   - tcti: The TPM; by default the machine's.
    ///   - ownerPassword: For keys whose parent is not a persistent storage key.
    ///   - endorsementPassword: For enrolment.
    ///   - timeLimit: Above zero, and a day at most.
    public init(
        tcti: String = "device:/dev/tpmrm0", ownerPassword: SecretBytes? = nil, endorsementPassword: SecretBytes? = nil,
        timeLimit: Duration = .seconds(30)
    ) {
        self.tcti = tcti
        self.ownerPassword = ownerPassword
        self.endorsementPassword = endorsementPassword
        self.timeLimit = timeLimit
    }

    /// Hashes the TCTI.
    public func hash(into hasher: inout Hasher) { hasher.combine(tcti) }

    /// The machine's TPM, through the kernel's resource manager.
    public static let system: Self = .init()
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
            try await run { try transaction { try TPMStatus(asking: $0) } }
        #else
            throw Self.notBuilt
        #endif
    }

    /// Runs blocking work that uses this TPM. The time limit also counts the wait for `queue`.
    package func run<Value: Sendable>(on queue: BlockingQueue = .init(), _ work: @escaping @Sendable () throws -> Value)
        async throws -> Value
    {
        guard timeLimit > .zero, timeLimit <= .seconds(7 * 86_400) else {
            throw KeyError(.badArgument, "a TPM's time limit is above zero, and a day at most")
        }
        return try await withThrowingTaskGroup(of: Value.self) { group in
            group.addTask { try await queue.run(work) }
            group.addTask {
                try await Task.sleep(for: timeLimit)
                throw silence
            }
            defer { group.cancelAll() }
            guard let value = try await group.next() else { throw CancellationError() }
            return value
        }
    }

    var silence: KeyError {
        KeyError(
            .noTPM,
            "the TPM at \(tcti) did not answer in time; see whether it hangs or is busy, or raise the time limit")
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
