import PinlatchDeviceOpenSSL

/// The algorithm of an endorsement key. A TPM has a different key of each kind. Later releases may add kinds.
public struct EndorsementKind: Hashable, Sendable, CustomStringConvertible {
    /// The kind's name, such as `P-256`.
    public let description: String

    /// RSA with 2,048 bits, which nearly every TPM has a certificate for.
    public static let rsa2048: Self = Self(description: "RSA 2048")
    /// NIST P-256.
    public static let p256: Self = Self(description: "P-256")
    /// NIST P-384.
    public static let p384: Self = Self(description: "P-384")

    package static let all: Set<Self> = [.rsa2048, .p256, .p384]

    /// As the templates in the TCG's EK Credential Profile have it.
    package var suite: CredentialSuite { self == .p384 ? .sha384AES256 : .sha256AES128 }

    /// The curve's name, and the bytes in a coordinate. Nil for RSA.
    package var curve: (name: String, width: Int)? { self == .rsa2048 ? nil : (description, self == .p384 ? 48 : 32) }
}
