import FoundationEssentials
import PinlatchDeviceOpenSSL

/// The keys to which attestations and receipts must lead.
public struct AppAttestRoots: Hashable, Sendable {
    /// Each is a SubjectPublicKeyInfo.
    let attestationKey: Data
    let receiptKey: Data

    /// The keys of Apple App Attestation Root CA, and for receipts of Apple Root CA - G3.
    public static var apple: Self {
        Self(
            attestationKey: Data(
                base64Encoded: "MHYwEAYHKoZIzj0CAQYFK4EEACIDYgAERTHhmLW07ATaFQIEVwTtT4dyctdhNbJhFs/Ii2FdCgAHGbpp"
                    + "hY3+d8qjuDngIN3WVhQUBHAoMeQ/cLiP1sOUtgjqK9auYen1mMEvRq9Sk3Jm5X8U62H+xTD3FE9TgS41") ?? Data(),
            receiptKey: Data(
                base64Encoded: "MHYwEAYHKoZIzj0CAQYFK4EEACIDYgAEmOkvPUBypO2TInKBExzdEJXxxaNOcdwUFtkO5aYFKndke19O"
                    + "ONO7HES1f/UftjJiXcnphFtPME8RWgD9WFgMpfUPLE0HRxN12peXl28xXO0rnXsgO9i5VNlemaQ6UQox") ?? Data())
    }

    /// Other roots, in place of Apple's. Only their keys are used. Whoever holds those can pose as any device.
    public init(attestations: X509Certificate, receipts: X509Certificate) throws(AttestationSetupError) {
        do {
            attestationKey = try ParsedCertificate(der: attestations.der).subjectPublicKeyInfo()
            receiptKey = try ParsedCertificate(der: receipts.der).subjectPublicKeyInfo()
        } catch { throw AttestationSetupError("\(error); give a root whose key OpenSSL can read") }
    }

    private init(attestationKey: Data, receiptKey: Data) {
        self.attestationKey = attestationKey
        self.receiptKey = receiptKey
    }
}
