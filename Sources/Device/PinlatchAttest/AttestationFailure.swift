import FoundationEssentials
import PinlatchDeviceOpenSSL
import PinlatchSupport

/// A client's proof was refused. Any other error from a verifier is the server's own trouble, such as its store's.
public struct AttestationFailure: PinlatchError, Hashable {
    /// A step of a verification. Later releases may add steps.
    public struct Step: NamedCode {
        /// The step's name, such as `app-id`.
        public let rawValue: String

        /// The step with this name.
        public init(rawValue: String) { self.rawValue = rawValue }

        /// The input can't be read, or passes a limit.
        public static let malformed: Self = .init(rawValue: "malformed")
        /// The verifier is not set up for this kind of device.
        public static let platform: Self = .init(rawValue: "platform")
        /// The challenge was not issued to this account, has been spent or has expired, or the proof is for another.
        public static let challenge: Self = .init(rawValue: "challenge")
        /// The signature is not the key's over this data.
        public static let signature: Self = .init(rawValue: "signature")

        /// The certificates don't lead to Apple's root at this time.
        public static let chain: Self = .init(rawValue: "chain")
        /// The certificate was issued for other authenticator data or another client data hash.
        public static let nonce: Self = .init(rawValue: "nonce")
        /// The key's ID is not the attested key's.
        public static let keyID: Self = .init(rawValue: "key-id")
        /// The proof is another app's.
        public static let appID: Self = .init(rawValue: "app-id")
        /// The key is of the other App Attest environment.
        public static let environment: Self = .init(rawValue: "environment")
        /// The counter is not 0 in an attestation, or in an assertion is spent or too far behind.
        public static let counter: Self = .init(rawValue: "counter")
        /// The app was signed or distributed in a way that is not allowed.
        public static let validationCategory: Self = .init(rawValue: "validation-category")
        /// The app's version is not allowed.
        public static let bundleVersion: Self = .init(rawValue: "bundle-version")
        /// A Mac's key is not guarded as App Attest requires.
        public static let accessPolicy: Self = .init(rawValue: "access-policy")
        /// The receipt is not Apple's, is for another key or app, or is out of date.
        public static let receipt: Self = .init(rawValue: "receipt")

        /// The TPM's endorsement key is not trusted.
        public static let endorsement: Self = .init(rawValue: "endorsement")
        /// The attestation key could sign what the TPM did not make, or could leave it.
        public static let attestationKey: Self = .init(rawValue: "attestation-key")
        /// The device did not show that the attestation key and the endorsement key share a TPM.
        public static let credential: Self = .init(rawValue: "credential")
        /// The key was not made in the TPM, could leave it, or is not the one that was certified.
        public static let keyAttributes: Self = .init(rawValue: "key-attributes")

        /// The request has no signature.
        public static let unsigned: Self = .init(rawValue: "unsigned")
        /// The signature leaves out a part of the request, or a parameter, that it must cover.
        public static let coverage: Self = .init(rawValue: "coverage")
        /// The body is not the one that was signed.
        public static let contentDigest: Self = .init(rawValue: "content-digest")
        /// The signature is too old, or from the future.
        public static let age: Self = .init(rawValue: "age")
        /// The signature has been used before.
        public static let replay: Self = .init(rawValue: "replay")

        /// No key has this ID.
        public static let unknownKey: Self = .init(rawValue: "unknown-key")
        /// The key, or its device, has been revoked.
        public static let revoked: Self = .init(rawValue: "revoked")
        /// The key, or its ID, is enrolled for someone else.
        public static let keyTaken: Self = .init(rawValue: "key-taken")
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
}

extension AttestationFailure {
    /// An object that Apple's software would not have written.
    static func malformed(_ cause: String) -> Self {
        Self(.malformed, "\(cause); send the bytes as Apple made them, not in base64")
    }

    static func checkSize(of data: Data, _ what: String, limit: Int) throws(Self) {
        guard data.count <= limit else {
            throw .malformed("\(what) has \(data.count) bytes, over the limit of \(limit)")
        }
    }

    /// The SHA-256 of `data`. If OpenSSL fails, so does the step that needed it.
    static func hash(_ data: Data, for step: Step) throws(Self) -> Data {
        do { return try data.sha256() } catch { throw Self(step, "\(error); try again") }
    }
}

/// The server gave a setting or an argument that can't be used. No client is at fault.
public struct AttestationSetupError: PinlatchError, Hashable {
    /// The cause and the mend, in one line.
    public let description: String

    package init(_ description: String) { self.description = description.printable }
}
