import FoundationEssentials
import PinlatchDeviceOpenSSL
import PinlatchSupport

/// Proves to a server that a key is in a genuine TPM, as Apple's `DCAppAttestService` does for the Secure Enclave.
///
/// It keeps nothing between calls. They throw `KeyError`, or `CancellationError`. See docs/attestation-reference.md.
public struct DeviceAttestService: Sendable {
    let tpm: TPMDevice
    let endorsement: EndorsementKind?
    let certificate: X509Certificate?
    let intermediates: [X509Certificate]

    /// A service on one TPM. Give the same settings for an introduction and for the attestation that follows it.
    ///
    /// - Parameters:
    ///   - tpm: The machine's TPM by default.
    ///   - endorsement: Which endorsement key to use. By default, the first of RSA 2048, P-256 and P-384 that has a
    ///     certificate, or RSA 2048 if none has.
    ///   - certificate: The endorsement key's certificate, in place of any that the TPM stores.
    ///   - intermediates: Sent after the certificate, with any that the TPM stores.
    public init(
        tpm: TPMDevice = .system, endorsement: EndorsementKind? = nil, certificate: X509Certificate? = nil,
        intermediates: [X509Certificate] = []
    ) {
        self.tpm = tpm
        self.endorsement = endorsement
        self.certificate = certificate
        self.intermediates = intermediates
    }

    /// What a server needs to make a challenge for this TPM. **It identifies the machine for good.**
    public func introduction() async throws -> Data {
        #if TPM
            try await slowly { try introduction(in: $0) }
        #else
            throw TPMDevice.notBuilt
        #endif
    }

    /// The hash by which a server knows this TPM: its entry in `keyHashes`, and in base64 its `EnrolledKey.device`.
    public func endorsementHash() async throws -> SPKIHash {
        let introduction: Data = try await introduction()
        return try failing(as: .unavailable) {
            try SPKIHash(digest: EnrolmentIntroduction(encoding: introduction).endorsementKey.sha256())
        }
    }

    /// Makes a key in the TPM, as `DeviceKey.generate(in:pin:)` does. Keep it with `write(to:)`.
    public func generateKey(pin: SecretBytes? = nil) async throws -> DeviceKey {
        try await DeviceKey.generate(in: .tpm(tpm), pin: pin)
    }

    /// Answers the challenge that a server made from `introduction()`, and has the TPM vouch for the key.
    ///
    /// `server` is the server's `publicURL`, or any URL of that origin. No other server takes the answer, so never let a
    /// reply choose it.
    public func attestKey(_ key: DeviceKey, challenge: Data, server: URL) async throws -> Data {
        try Self.checkStorage(of: key)
        #if TPM
            let target: RequestTarget = try failing(as: .badArgument) { try RequestTarget(server) }
            guard let held = key.holder as? TPMKey else { throw Self.softwareKey }
            return try await slowly { try attestation(of: held, challenge: challenge, server: target, in: $0) }
        #else
            throw TPMDevice.notBuilt
        #endif
    }

    /// Signs `clientData` with an enrolled key, together with the time and a nonce.
    ///
    /// `server` is as for `attestKey`. No other server takes the assertion, even one that knows the key.
    public func generateAssertion(_ key: DeviceKey, clientData: Data, server: URL) async throws -> Data {
        try Self.checkStorage(of: key)
        let target: RequestTarget = try failing(as: .badArgument) { try RequestTarget(server) }
        return try await DeviceAssertion.encoding(by: key, for: clientData, server: target)
    }

    private static func checkStorage(of key: DeviceKey) throws(KeyError) {
        guard key.storage.device != nil else { throw softwareKey }
    }

    private static let softwareKey: KeyError = .init(
        .wrongStorage, "this is a software key, which no TPM can vouch for; make one with `generateKey`")
}

/// The algorithm of an endorsement key. A TPM has a different key of each kind. Later releases may add kinds.
public struct EndorsementKind: Hashable, Sendable, CustomStringConvertible {
    /// The kind's name, such as `P-256`.
    public let description: String

    /// RSA with 2,048 bits, which nearly every TPM has a certificate for.
    public static let rsa2048: Self = .init(description: "RSA 2048")
    /// NIST P-256.
    public static let p256: Self = .init(description: "P-256")
    /// NIST P-384.
    public static let p384: Self = .init(description: "P-384")

    package static let all: Set<Self> = [.rsa2048, .p256, .p384]

    /// As the templates in the TCG's EK Credential Profile have it.
    package var suite: CredentialSuite { self == .p384 ? .sha384AES256 : .sha256AES128 }

    /// The curve's name, and the bytes in a coordinate. Nil for RSA.
    package var curve: (name: String, width: Int)? { self == .rsa2048 ? nil : (description, self == .p384 ? 48 : 32) }
}
