import FoundationEssentials
import PinlatchDeviceOpenSSL
import PinlatchSupport

/// A server's proof of its clients: it issues challenges, enrols keys, and verifies what they sign.
///
/// It takes bytes and headers, so it fits any web server. Make one and share it. An `AttestationFailure` refuses the
/// client. Any other error is the server's own, and accepts nothing either. See docs/attestation.md.
public final class DeviceVerifier: Sendable {
    /// Where its challenges, nonces and keys are. Look up and revoke keys there.
    public let store: any AttestationStore

    let configuration: VerifierConfiguration
    let lifetimes: Lifetimes
    let publicURL: PublicURL?
    private let lastPruned: Locked<Date> = .init(.distantPast)

    /// A verifier over a store, which other servers may share.
    public init(store: any AttestationStore, configuration: VerifierConfiguration) throws(AttestationSetupError) {
        self.store = store
        self.configuration = configuration
        lifetimes = try Lifetimes(configuration)
        publicURL = try configuration.publicURL.map(PublicURL.init)
        guard configuration.endorsements == nil || publicURL != nil else {
            throw AttestationSetupError("a TPM's enrolment names the server; set `publicURL` in the configuration")
        }
    }

    /// The key with this ID, unless it is revoked.
    func liveKey(id: String) async throws -> EnrolledKey {
        guard (1...SignatureDraft.parameterLimit).contains(id.utf8.count), let key = try await store.key(id: id) else {
            throw AttestationFailure(.unknownKey, "no key has this ID; enrol the device first")
        }
        guard !key.isRevoked else { throw AttestationFailure.revokedKey }
        return key
    }

    /// What judges Apple's proofs.
    func appAttest() throws(AttestationFailure) -> AppAttestVerifier {
        guard let verifier = configuration.appAttest else {
            throw AttestationFailure(.platform, "this server takes no Apple devices; it would need `appAttest`")
        }
        return verifier
    }

    /// A store may hold keys of both environments, and an assertion doesn't say which it is of.
    func appAttest(for key: EnrolledKey) throws(AttestationFailure) -> AppAttestVerifier {
        let verifier: AppAttestVerifier = try appAttest()
        guard key.kind == EnrolledKey.Kind(verifier.environment) else {
            throw AttestationFailure(
                .environment, "the key is not an App Attest key of the \(verifier.environment) environment")
        }
        return verifier
    }

    /// Whatever adds a challenge or a nonce calls this first, so a store needs no timer.
    func pruneIfDue(at now: Date) async throws {
        let isDue: Bool = lastPruned.withLock { last in
            guard abs(now.timeIntervalSince(last)) >= 60 else { return false }
            last = now
            return true
        }
        if isDue { try await store.prune(before: now) }
    }

    /// The store's name for a challenge or a nonce. It is of one size, and no other owner's value gives it.
    static func storeID(of value: some Sequence<UInt8>, owner: String) throws -> Data {
        var bytes: [UInt8] = Array("\(owner.utf8.count):".utf8)
        bytes += owner.utf8
        bytes += value
        return try Data(bytes).sha256()
    }
}

extension AttestationFailure {
    static let revokedKey: Self = .init(.revoked, "the key has been revoked; make a new one, and enrol that")
}

extension EnrolledKey.Kind {
    init(_ environment: AppAttestEnvironment) { self = environment == .production ? .appAttest : .appAttestDevelopment }
}
