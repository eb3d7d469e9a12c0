import FoundationEssentials
import PinlatchSupport

/// A client's proof was refused. Any other error from a verifier is the server's own trouble, such as its store's.
public struct AttestationFailure: LocalizedError, Hashable, CustomStringConvertible {
    /// A step of a verification. Later releases may add steps.
    public struct Step: RawRepresentable, Hashable, Sendable, CustomStringConvertible {
        /// The step's name, such as `app-id`.
        public let rawValue: String

        /// The step with this name.
        public init(rawValue: String) { self.rawValue = rawValue }

        /// The same text as `rawValue`.
        public var description: String { rawValue }

        /// The input can't be read, or passes a limit.
        public static let malformed: Self = Self(rawValue: "malformed")
        /// The verifier is not set up for this kind of device.
        public static let platform: Self = Self(rawValue: "platform")
        /// The challenge was not issued to this account, has been spent or has expired, or the proof is for another.
        public static let challenge: Self = Self(rawValue: "challenge")
        /// The signature is not the key's over this data.
        public static let signature: Self = Self(rawValue: "signature")

        /// The certificates don't lead to Apple's root at this time.
        public static let chain: Self = Self(rawValue: "chain")
        /// The certificate was issued for other authenticator data or another client data hash.
        public static let nonce: Self = Self(rawValue: "nonce")
        /// The key's ID is not the attested key's.
        public static let keyID: Self = Self(rawValue: "key-id")
        /// The proof is another app's.
        public static let appID: Self = Self(rawValue: "app-id")
        /// The key is of the other App Attest environment.
        public static let environment: Self = Self(rawValue: "environment")
        /// The counter is not 0 in an attestation, or has not risen in an assertion.
        public static let counter: Self = Self(rawValue: "counter")
        /// The app was signed or distributed in a way that is not allowed.
        public static let validationCategory: Self = Self(rawValue: "validation-category")
        /// The app's version is not allowed.
        public static let bundleVersion: Self = Self(rawValue: "bundle-version")
        /// A Mac's key is not guarded as App Attest requires.
        public static let accessPolicy: Self = Self(rawValue: "access-policy")
        /// The receipt is not Apple's, is for another key or app, or is out of date.
        public static let receipt: Self = Self(rawValue: "receipt")

        /// The TPM's endorsement key is not trusted.
        public static let endorsement: Self = Self(rawValue: "endorsement")
        /// The attestation key could sign what the TPM did not make, or could leave it.
        public static let attestationKey: Self = Self(rawValue: "attestation-key")
        /// The device did not show that the attestation key and the endorsement key share a TPM.
        public static let credential: Self = Self(rawValue: "credential")
        /// The key was not made in the TPM, could leave it, or is not the one that was certified.
        public static let keyAttributes: Self = Self(rawValue: "key-attributes")

        /// The request has no signature.
        public static let unsigned: Self = Self(rawValue: "unsigned")
        /// The signature leaves out a part of the request, or a parameter, that it must cover.
        public static let coverage: Self = Self(rawValue: "coverage")
        /// The body is not the one that was signed.
        public static let contentDigest: Self = Self(rawValue: "content-digest")
        /// The signature is too old, or from the future.
        public static let age: Self = Self(rawValue: "age")
        /// The signature has been used before.
        public static let replay: Self = Self(rawValue: "replay")

        /// No key has this ID.
        public static let unknownKey: Self = Self(rawValue: "unknown-key")
        /// The key has been revoked.
        public static let revoked: Self = Self(rawValue: "revoked")
        /// The key, or its ID, is enrolled for someone else.
        public static let keyTaken: Self = Self(rawValue: "key-taken")
    }

    /// The step that failed.
    public let step: Step
    /// The cause and the mend, in one line.
    public let reason: String

    package init(_ step: Step, _ reason: String) {
        self.step = step
        self.reason = reason.printable
    }

    /// The step and the reason.
    public var description: String { "refused (\(step)): \(reason)" }

    /// The same text as `description`.
    public var errorDescription: String? { description }
}
