import FoundationEssentials
import PinlatchDeviceOpenSSL
import PinlatchSupport

/// An app on an Apple device, for a server's tests. It has the methods of `DCAppAttestService`.
///
/// Only a verifier that is given its `roots` accepts it. Unlike a real device, it will attest a key twice and sign with
/// one that it has not attested, so that a test can see what the server does then.
public final class FakeAppleDevice: Sendable {
    private struct Key {
        let material: AsymmetricKey
        var counter: UInt32 = 0
        var attestation: (leaf: Data, clientDataHash: Data)?
    }

    /// The team's ID and the bundle's.
    public let appID: String
    /// The environment of its keys.
    public let environment: AppAttestEnvironment
    /// What certifies its keys and signs its receipts.
    public let authority: FakeAppleAuthority

    let now: @Sendable () -> Date
    private let appIDHash: Data
    private let currentSystem: Locked<FakeAppleSystem>
    private let keys: Locked<[String: Key]> = .init([:])

    /// A device with no keys. With no `authority` it gets its own. `now` dates its certificates and receipts.
    public init(
        appID: String = "ABCDE12345.com.example.app", environment: AppAttestEnvironment = .development,
        system: FakeAppleSystem = .iOS26, authority: FakeAppleAuthority? = nil,
        now: @escaping @Sendable () -> Date = { Date() }
    ) throws(AttestationSetupError) {
        appIDHash = try AppAttestVerifier.hash(ofAppID: appID)
        self.appID = appID
        self.environment = environment
        self.authority = if let authority { authority } else { try FakeAppleAuthority() }
        self.now = now
        currentSystem = Locked(system)
    }

    /// What a verifier must be given to accept it.
    public var roots: AppAttestRoots { authority.roots }

    /// What it reports. Set this to stand for an update of the system or the app, which keeps the keys.
    public var system: FakeAppleSystem {
        get { currentSystem.current }
        set { currentSystem.withLock { $0 = newValue } }
    }

    /// Makes a key, and returns its ID in base64.
    public func generateKey() async throws(AttestationSetupError) -> String {
        try AttestationSetupError.wrapping {
            let material: AsymmetricKey = try .generate(.ellipticCurve("P-256"))
            let id: String = try material.publicPoint().sha256().base64EncodedString()
            keys.withLock { $0[id] = Key(material: material) }
            return id
        }
    }

    /// An attestation of the key, with a receipt in it.
    public func attestKey(_ keyID: String, clientDataHash: Data) async throws(AttestationSetupError) -> Data {
        try AttestationSetupError.wrapping {
            let key: AsymmetricKey = try update(keyID) { _ in }.material
            let made: (object: Data, leaf: Data) = try AttestationDraft(
                of: self, key: key, clientDataHash: clientDataHash
            ).certified()
            _ = try update(keyID) { $0.attestation = (made.leaf, clientDataHash) }
            return made.object
        }
    }

    /// An assertion by the key, whose counter is one more than its last.
    public func generateAssertion(_ keyID: String, clientDataHash: Data) async throws(AttestationSetupError) -> Data {
        try AttestationSetupError.wrapping {
            let key: Key = try update(keyID) { $0.counter &+= 1 }
            return try Self.assertion(
                of: authenticatorData(counter: key.counter), by: key.material, clientDataHash: clientDataHash)
        }
    }

    /// What Apple's server would give now in exchange for an attested key's receipt.
    public func refreshedReceipt(for keyID: String, riskMetric: Int) throws(AttestationSetupError) -> Data {
        try AttestationSetupError.wrapping {
            guard riskMetric >= 0 else { throw AttestationSetupError("a risk metric is a count; give 0 or more") }
            guard let attestation = try update(keyID, { _ in }).attestation else {
                throw AttestationSetupError("the key has no receipt yet; call attestKey first")
            }
            var receipt = ReceiptDraft(
                of: self, clientDataHash: attestation.clientDataHash, riskMetric: riskMetric, at: now())
            receipt.fields[3] = attestation.leaf
            return try receipt.signed()
        }
    }

    /// The flags are a real device's, which claim a credential even in an assertion.
    package func authenticatorData(counter: UInt32, credential: Data = Data()) -> Data {
        let extensions: Data = system.extensions
        let flags = Data([extensions.isEmpty ? 0x40 : 0xc0])
        return Data([appIDHash, flags, Data(bigEndian: UInt64(counter), width: 4), credential, extensions].joined())
    }

    package static func assertion(of data: Data, by key: AsymmetricKey, clientDataHash: Data) throws -> Data {
        let signature: Data = try key.signature(ofDigest: (data + clientDataHash).sha256().sha256())
        return CBOR.fields(["signature": .bytes(signature), "authenticatorData": .bytes(data)]).encoding
    }

    /// The key after the change.
    private func update(_ keyID: String, _ change: (inout Key) -> Void) throws(AttestationSetupError) -> Key {
        let changed: Key? = keys.withLock { keys in
            guard var key = keys[keyID] else { return nil }
            change(&key)
            keys[keyID] = key
            return key
        }
        guard let changed else {
            throw AttestationSetupError("the fake device has no key \(keyID); use an ID from its generateKey")
        }
        return changed
    }
}

extension FakeAppleDevice {
    /// Answers a `DeviceVerifier`'s challenge as an app does, with its SHA-256 as `clientDataHash`.
    public func attestKey(_ keyID: String, challenge: Data) async throws -> Data {
        try await attestKey(keyID, clientDataHash: challenge.sha256())
    }

    /// An assertion with the data's SHA-256 as `clientDataHash`.
    public func generateAssertion(_ keyID: String, clientData: Data) async throws -> Data {
        try await generateAssertion(keyID, clientDataHash: clientData.sha256())
    }

    /// The three headers with which an app signs a request, as docs/attestation-reference.md describes.
    public func signatureHeaders(_ keyID: String, method: RequestMethod, url: URL, body: Data = Data()) async throws
        -> HeaderFields
    {
        try await SignatureDraft.headers(
            method: method, url: url, body: body, keyID: keyID, algorithm: nil, created: now(), nonce: UUID().uuidString
        ) { try await generateAssertion(keyID, clientData: $0) }
    }
}
