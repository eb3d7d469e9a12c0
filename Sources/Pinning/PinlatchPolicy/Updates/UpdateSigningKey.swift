import FoundationEssentials
import PinlatchOpenSSL
import PinlatchSupport

/// An Ed25519 key that signs updates. It belongs with the operator, never in an app.
///
/// Printing or dumping it shows only the public key.
public struct UpdateSigningKey: Sendable, CustomStringConvertible, CustomReflectable {
    /// What a policy lists in `SigningKeys`.
    public let publicKey: UpdatePublicKey
    let key: AsymmetricKey

    /// Makes a new key.
    public init() throws(InvalidUpdateKey) {
        let key: AsymmetricKey
        do { key = try .generate(.ed25519) } catch { throw InvalidUpdateKey(description: "\(error)") }
        try self.init(key)
    }

    /// Reads an unencrypted PKCS #8 key, in PEM or DER.
    public init(contentsOf url: URL) throws(InvalidUpdateKey) {
        let file: Data
        do { file = try Data(readingFile: url, limit: 1 << 20) } catch {
            // The error repeats the path, which may be a pasted key.
            let isPasted: Bool = error.path.contains("PRIVATE KEY") || error.path.contains("MC4CAQAw")
            throw InvalidUpdateKey(description: isPasted ? "give the key file's path, not its contents" : "\(error)")
        }
        guard let key = try? KeyFile(file).key(passphrase: nil), key.kind == .ed25519 else {
            throw InvalidUpdateKey(
                description: "\(url.path.printable) does not hold one unencrypted Ed25519 private key; "
                    + "give the file that `pinlatch update keygen` wrote")
        }
        try self.init(key)
    }

    private init(_ key: AsymmetricKey) throws(InvalidUpdateKey) {
        let der: Data
        do { der = try key.subjectPublicKeyInfo() } catch { throw InvalidUpdateKey(description: "\(error)") }
        publicKey = try UpdatePublicKey(der: der)
        self.key = key
    }

    /// Writes the key as PKCS #8 PEM to a new file with mode 0600.
    ///
    /// - Throws: If anything is at that path, even a link: a lost key can't be replaced in the apps that list it.
    public func write(to url: URL) throws(InvalidUpdateKey) {
        do {
            let pem: String = PEMBlock(label: "PRIVATE KEY", der: try key.privateKeyDER()).text
            try Data(pem.utf8).writeSecret(toNewFile: url.localPath())
        } catch {
            throw InvalidUpdateKey(description: "\(error)")
        }
    }

    /// Names the key by its public half.
    public var description: String { "signing key for \(publicKey)" }

    /// Holds the public half alone.
    public var customMirror: Mirror { Mirror(self, children: ["publicKey": publicKey]) }
}
