import FoundationEssentials
import PinlatchTestOpenSSL

/// A private key for tests. Give one key to several certificates to model a renewal.
public struct TestKey: Sendable {
    /// A type and size of key, weak ones included.
    public struct Algorithm: Hashable, Sendable, CustomStringConvertible {
        let parameters: AsymmetricKey.Algorithm
        /// A short name, such as `RSA 2048`.
        public let description: String

        /// ECDSA on P-224, which is too weak for the default rules.
        public static let p224: Self = curve("P-224")
        /// ECDSA on P-256.
        public static let p256: Self = curve("P-256")
        /// ECDSA on P-384.
        public static let p384: Self = curve("P-384")
        /// ECDSA on P-521.
        public static let p521: Self = curve("P-521")
        /// ECDSA on secp256k1, which the default rules refuse.
        public static let secp256k1: Self = curve("secp256k1")
        /// Ed25519.
        public static let ed25519: Self = .init(parameters: .ed25519, description: "Ed25519")
        /// Ed448.
        public static let ed448: Self = .init(parameters: .ed448, description: "Ed448")

        /// RSA with a modulus of 512 to 16,384 bits.
        public static func rsa(bits: Int) -> Self { Self(parameters: .rsa(bits: bits), description: "RSA \(bits)") }

        /// RSA that is marked for PSS signatures only (RFC 4055 §1.2).
        public static func rsaPSS(bits: Int) -> Self {
            Self(parameters: .rsaPSS(bits: bits), description: "RSA-PSS \(bits)")
        }

        /// DSA, which the default rules refuse.
        public static func dsa(bits: Int) -> Self { Self(parameters: .dsa(bits: bits), description: "DSA \(bits)") }

        /// ECDSA on any curve that `openssl ecparam -list_curves` names.
        public static func curve(_ name: String) -> Self { Self(parameters: .ellipticCurve(name), description: name) }
    }

    package let material: AsymmetricKey
    /// The private key in PKCS #8, unencrypted.
    public let der: Data
    /// The pin of the public key.
    public let hash: SPKIHash

    /// Makes a new key.
    public init(_ algorithm: Algorithm = .p256) throws(TestKitError) {
        self = try TestKitError.wrapping { try Self(material: .generate(algorithm.parameters)) }
    }

    /// Reads an unencrypted private key from PEM text.
    public init(pem: String) throws(TestKitError) {
        self = try TestKitError.wrapping { try Self(material: AsymmetricKey(privateKeyPEM: Data(pem.utf8))) }
    }

    private init(material: AsymmetricKey) throws(OpenSSLError) {
        self.material = material
        der = try material.privateKeyDER()
        hash = SPKIHash(digest: try material.subjectPublicKeyInfo().sha256())
    }

    /// The private key as PEM text.
    public var pem: String { PEMBlock(label: "PRIVATE KEY", der: der).text }
}

extension TestKey: CustomStringConvertible, CustomReflectable {
    /// Names the key by its pin, so that a failed test doesn't print the private half.
    public var description: String { "TestKey(\(hash))" }

    /// Shows the pin only.
    public var customMirror: Mirror { Mirror(self, children: ["hash": hash]) }
}

/// How an issuer signs a certificate. An Ed25519 or Ed448 issuer has only one way, and ignores the hash.
public struct TestSignature: Hashable, Sendable, CustomStringConvertible {
    let digest: String
    var usesPSS: Bool = false

    /// MD5, which is broken. It needs an RSA issuer.
    public static let md5: Self = .init(digest: "MD5")
    /// SHA-1, which is broken.
    public static let sha1: Self = .init(digest: "SHA1")
    /// SHA-224, which is too short for the default rules.
    public static let sha224: Self = .init(digest: "SHA224")
    /// SHA-256.
    public static let sha256: Self = .init(digest: "SHA256")
    /// SHA-384.
    public static let sha384: Self = .init(digest: "SHA384")
    /// SHA-512.
    public static let sha512: Self = .init(digest: "SHA512")

    /// The same hash with RSA-PSS padding, as in `.sha256.pss`. It needs an RSA issuer.
    public var pss: Self { Self(digest: digest, usesPSS: true) }

    /// A short name, such as `SHA256-PSS`.
    public var description: String { digest + (usesPSS ? "-PSS" : "") }
}
