import FoundationEssentials
import PinlatchDeviceOpenSSL
import PinlatchPolicy
import PinlatchSupport

extension HPKE {
    /// A recipient's or a sender's public key.
    ///
    /// A P-256 key uses HKDF-SHA256 and AES-256-GCM, and an X25519 key HKDF-SHA256 and ChaCha20-Poly1305. These are
    /// CryptoKit's `P256_SHA256_AES_GCM_256` and `Curve25519_SHA256_ChachaPoly`.
    public struct PublicKey: Hashable, Sendable {
        /// The key as HPKE writes it: 65 bytes for P-256, and 32 for X25519.
        public let rawRepresentation: Data
        let kem: KEM
        let key: AsymmetricKey

        /// A device key's public half.
        public init(_ device: DevicePublicKey) {
            rawRepresentation = device.x963Representation
            kem = .p256
            key = device.key
        }

        /// Reads the 32 bytes of an X25519 key.
        public init(x25519 raw: Data) throws(KeyError) {
            key = try failing(as: .badKey) { try AsymmetricKey(x25519PublicKey: raw) }
            rawRepresentation = Data(raw)
            kem = .x25519
        }

        /// Reads text that has one `PUBLIC KEY` block, of either kind.
        public init(pemRepresentation pem: String) throws(KeyError) {
            let der: Data = try DevicePublicKey.der(inPEM: pem)
            try self.init(failing(as: .badKey) { try AsymmetricKey(subjectPublicKeyInfo: der) })
        }

        init(_ key: AsymmetricKey) throws(KeyError) {
            guard key.isX25519 || key.isP256 else {
                throw KeyError(.badKey, "the key is \(key.kindName); give a P-256 or an X25519 key")
            }
            try self.init(failing(as: .badKey) { try key.publicPoint() }, kem: key.isP256 ? .p256 : .x25519)
        }

        init(_ raw: Data, kem: KEM) throws(KeyError) {
            switch kem {
            case .p256: try self.init(DevicePublicKey(x963Representation: raw))
            case .x25519: try self.init(x25519: raw)
            }
        }

        /// The SubjectPublicKeyInfo in PEM.
        public var pemRepresentation: String {
            let header: Data = kem == .p256 ? DevicePublicKey.header : Self.x25519Header
            return PEMBlock(label: "PUBLIC KEY", der: header + rawRepresentation).text
        }

        /// Two keys are equal when their bytes are.
        public static func == (left: Self, right: Self) -> Bool { left.rawRepresentation == right.rawRepresentation }

        /// Hashes the bytes.
        public func hash(into hasher: inout Hasher) { hasher.combine(rawRepresentation) }

        /// All of an X25519 SubjectPublicKeyInfo before its key (RFC 8410 §4).
        private static let x25519Header: Data = .init([
            0x30, 0x2a, 0x30, 0x05, 0x06, 0x03, 0x2b, 0x65, 0x6e, 0x03, 0x21, 0x00,
        ])
    }

    /// A recipient's or a sender's private key: a device key, or an X25519 key in software.
    public struct PrivateKey: Sendable, CustomReflectable {
        private enum Source {
            case device(DeviceKey)
            case memory(AsymmetricKey)
        }

        /// The public half.
        public let publicKey: PublicKey
        private let source: Source

        /// A device key, in a TPM or in software.
        public init(_ device: DeviceKey) {
            publicKey = PublicKey(device.publicKey)
            source = .device(device)
        }

        /// An X25519 key from its 32 bytes. Any 32 random bytes are one; see `SecretBytes.random(count:)`.
        public init(x25519 raw: SecretBytes) throws(KeyError) {
            try self.init(inMemory: failing(as: .badKey) { try AsymmetricKey(x25519PrivateKey: raw.wiped) })
        }

        /// Reads an X25519 or a P-256 key in software, as `openssl genpkey` writes it. A TPM's key is refused.
        ///
        /// `pin` is the passphrase of an encrypted key. It throws `KeyError`, or `CancellationError`.
        public init(softwarePEM pem: SecretBytes, pin: SecretBytes? = nil) async throws {
            guard !pem.holdsTPMKey else {
                throw KeyError(.wrongStorage, "this is a TPM's key; load it as a DeviceKey")
            }
            let key: AsymmetricKey = try await BlockingQueue().run {
                try AsymmetricKey.reading(softwareKey: pem.wiped, pin: pin?.wiped)
            }
            try self.init(inMemory: key)
        }

        package init(inMemory key: AsymmetricKey) throws(KeyError) {
            publicKey = try PublicKey(key)
            source = .memory(key)
        }

        /// Shows the public half only.
        public var customMirror: Mirror { Mirror(self, children: ["publicKey": publicKey]) }

        static func generate(_ kem: KEM) throws(KeyError) -> PrivateKey {
            try PrivateKey(
                inMemory: failing(as: .unavailable) { try .generate(kem == .p256 ? .ellipticCurve("P-256") : .x25519) })
        }

        /// A peer's key that gives no secret is reported as `code`.
        func agree(with peer: PublicKey, orFailAs code: KeyError.Code) async throws -> WipedBytes {
            guard peer.kem == publicKey.kem else {
                throw KeyError(
                    .badArgument,
                    "one key is \(peer.kem.name) and the other \(publicKey.kem.name); the sender's and the recipient's must be of one kind"
                )
            }
            switch source {
            case .device(let key):
                return try await key.sharedSecret(with: DevicePublicKey(x963Representation: peer.rawRepresentation))
                    .wiped
            case .memory(let key): return try failing(as: code) { try key.sharedSecret(with: peer.key) }
            }
        }
    }
}
