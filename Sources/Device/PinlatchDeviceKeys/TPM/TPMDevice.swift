/// A TPM 2.0, named by its TCTI. Nothing is opened until a key is made or used.
public struct TPMDevice: Hashable, Sendable {
    /// How tpm2-tss reaches it, such as `device:/dev/tpmrm0` or `swtpm:path=/run/swtpm.sock`.
    public let tcti: String

    /// The TPM at this TCTI.
    public init(tcti: String) { self.tcti = tcti }

    /// The machine's TPM, through the kernel's resource manager.
    public static let system: Self = Self(tcti: "device:/dev/tpmrm0")
}
