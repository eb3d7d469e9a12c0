/// An attestation that has been verified.
public struct AppAttestation: Hashable, Sendable {
    /// The key's ID in base64, as `generateKey` returned it on the device.
    public let keyID: String
    /// The key that signs the device's assertions.
    public let publicKey: DevicePublicKey
    /// The receipt that came with it. Apple exchanges that for one with a risk metric.
    public let receipt: AppAttestReceipt
    /// How the app was distributed. Nil before OS 27.
    public let validationCategory: ValidationCategory?
    /// The app's bundle version. Nil before OS 27, and a Mac may leave it out.
    public let bundleVersion: String?
    /// Such as `iphoneos` or `macosx`. Older systems name none. Apple doesn't document this field.
    public let platform: String?
    /// Such as `17.2.1`. Apple doesn't document this field.
    public let osVersion: String?
}
