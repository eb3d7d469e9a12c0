/// Where a device key's private half is kept. Neither kind ever stands in for the other.
public struct KeyStorage: Hashable, Sendable {
    /// The TPM, or nil for software.
    package let device: TPMDevice?

    /// The machine's TPM.
    public static let tpm: Self = Self(device: .system)

    /// This TPM.
    public static func tpm(_ device: TPMDevice) -> Self { Self(device: device) }

    /// The process's memory, and the key's file. Whoever can read either can copy the key.
    public static let software: Self = Self(device: nil)
}
