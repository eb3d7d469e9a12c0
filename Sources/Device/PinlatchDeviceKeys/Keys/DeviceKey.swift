import FoundationEssentials
import PinlatchDeviceOpenSSL
import PinlatchSupport

/// A P-256 key that signs and agrees on secrets. One that is made in a TPM can't leave it.
///
/// Its calls run away from Swift's cooperative threads. They throw `KeyError`, or `CancellationError`.
public struct DeviceKey: Sendable, CustomStringConvertible, CustomReflectable {
    /// Where the private half is.
    public let storage: KeyStorage
    package let holder: any KeyHolder
    private let queue: BlockingQueue

    /// The public half.
    public var publicKey: DevicePublicKey { holder.publicKey }

    /// What the key's file holds. Only the TPM that made a TPM key can use this; for a software key it is the key
    /// itself, encrypted if it has a PIN.
    public var pemRepresentation: SecretBytes { SecretBytes(holder.pem) }

    /// Makes a key. It lasts only as long as you keep its `pemRepresentation`, or the file from `write(to:)`.
    ///
    /// - Parameters:
    ///   - storage: The machine's TPM by default. A missing TPM is an error.
    ///   - pin: Needed from then on to load the key. It has 1 to 1,023 bytes. A software key's can't end in a zero.
    public static func generate(in storage: KeyStorage = .tpm, pin: SecretBytes? = nil) async throws -> DeviceKey {
        try await DeviceKey(storage, pin: pin) {
            try storage.device?.generateKey(pin: pin?.wiped) ?? SoftwareKey(generatingWith: pin?.wiped)
        }
    }

    /// Loads a key, and checks its PIN. A software key is refused unless `storage` is `.software`.
    public init(pemRepresentation pem: SecretBytes, in storage: KeyStorage = .tpm, pin: SecretBytes? = nil)
        async throws
    {
        try await self.init(storage, pin: pin) { try Self.holder(pem: pem, in: storage, pin: pin) }
    }

    /// Loads a key from its file, as `init(pemRepresentation:in:pin:)` does.
    public init(contentsOf file: URL, in storage: KeyStorage = .tpm, pin: SecretBytes? = nil) async throws {
        try await self.init(storage, pin: pin) {
            try Self.holder(pem: SecretBytes(contentsOf: file), in: storage, pin: pin)
        }
    }

    /// Writes the key to a new file that only its owner can read. An existing file is never overwritten.
    public func write(to file: URL) throws(KeyError) {
        try failing(as: .file) { try holder.pem.withUncopiedData { try $0.writeSecret(toNewFile: file.localPath()) } }
    }

    /// An ECDSA signature, in DER, of the SHA-256 of `message`.
    public func signature(for message: Data) async throws -> Data {
        try await perform { holder in try holder.signature(ofDigest: failing(as: .unavailable) { try message.sha256() })
        }
    }

    /// The 32 bytes of ECDH with `peer`. They are not uniformly random: derive keys from them, or use `HPKE`.
    ///
    /// Never give out the result for the key's own `publicKey`: whoever has that can forge what `seal` makes.
    public func sharedSecret(with peer: DevicePublicKey) async throws -> SecretBytes {
        try await perform { SecretBytes(try $0.sharedSecret(with: peer)) }
    }

    /// Says only where the key is.
    public var description: String { "DeviceKey(\(storage.device?.tcti ?? "software"))" }

    /// Shows the public half only.
    public var customMirror: Mirror { Mirror(self, children: ["publicKey": publicKey]) }

    package func perform<Value: Sendable>(_ work: @escaping @Sendable (any KeyHolder) throws -> Value) async throws
        -> Value
    {
        try await storage.run(on: queue) { [holder] in try work(holder) }
    }

    private init(_ storage: KeyStorage, pin: SecretBytes?, make: @escaping @Sendable () throws -> any KeyHolder)
        async throws
    {
        try pin?.wiped.checkAsPIN()
        self.storage = storage
        queue = BlockingQueue()
        holder = try await storage.run(on: queue, make)
    }

    private static func holder(pem: SecretBytes, in storage: KeyStorage, pin: SecretBytes?) throws(KeyError)
        -> any KeyHolder
    {
        guard let device = storage.device else {
            guard !pem.holdsTPMKey else {
                throw KeyError(.wrongStorage, "this is a TPM's key; load it with `in: .tpm`")
            }
            return try SoftwareKey(pem: pem.wiped, pin: pin?.wiped)
        }
        guard pem.holdsTPMKey || !pem.holdsPrivateKey else {
            throw KeyError(
                .wrongStorage,
                "this is a software key, which can be copied; to use it anyway, load it with `in: .software`")
        }
        return try device.key(pem: pem.wiped, pin: pin?.wiped)
    }
}

extension SecretBytes {
    package var holdsTPMKey: Bool { wiped.count(of: "-----BEGIN TSS2 PRIVATE KEY-----") > 0 }
    package var holdsPrivateKey: Bool { wiped.count(of: "PRIVATE KEY-----") > 0 }
}

extension WipedBytes {
    func count(of marker: String) -> Int { withUncopiedData { $0.pieces(between: marker).count - 1 } }
}

/// Where a device key's private half is kept. Neither kind ever stands in for the other.
public struct KeyStorage: Hashable, Sendable {
    /// The TPM, or nil for software.
    package let device: TPMDevice?

    /// The machine's TPM.
    public static let tpm: Self = .init(device: .system)

    /// This TPM.
    public static func tpm(_ device: TPMDevice) -> Self { Self(device: device) }

    /// The process's memory, and the key's file. Whoever can read either can copy the key.
    public static let software: Self = .init(device: nil)

    fileprivate func run<Value: Sendable>(on queue: BlockingQueue, _ work: @escaping @Sendable () throws -> Value)
        async throws -> Value
    {
        guard let device else { return try await queue.run(work) }
        return try await device.run(on: queue, work)
    }
}

/// What keeps a private key and uses it. Its calls may block.
package protocol KeyHolder: Sendable {
    var publicKey: DevicePublicKey { get }
    /// What its file holds.
    var pem: WipedBytes { get }

    /// ECDSA, in DER. The digest may be of any hash.
    func signature(ofDigest digest: Data) throws(KeyError) -> Data
    /// The same for a caller that holds up a client's thread, and so goes ahead of others that wait.
    func urgentSignature(ofDigest digest: Data, until deadline: ContinuousClock.Instant) throws(KeyError) -> Data
    /// ECDH: the x coordinate, in 32 bytes.
    func sharedSecret(with peer: DevicePublicKey) throws(KeyError) -> WipedBytes
}
