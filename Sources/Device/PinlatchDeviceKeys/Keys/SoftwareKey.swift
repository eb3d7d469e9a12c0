import FoundationEssentials
import PinlatchDeviceOpenSSL

/// A private key in OpenSSL's memory. Its PIN is the passphrase of its PKCS #8 file.
struct SoftwareKey: KeyHolder {
    let publicKey: DevicePublicKey
    let pem: WipedBytes
    private let key: AsymmetricKey

    init(generatingWith pin: WipedBytes?) throws(KeyError) {
        try pin?.checkAsSoftwarePIN()
        let key: AsymmetricKey = try failing(as: .unavailable) { try .generate(.ellipticCurve("P-256")) }
        pem = try failing(as: .unavailable) { try key.privateKeyPEM(passphrase: pin) }
        publicKey = try DevicePublicKey(key)
        self.key = key
    }

    init(pem: WipedBytes, pin: WipedBytes?) throws(KeyError) {
        key = try .reading(softwareKey: pem, pin: pin)
        publicKey = try DevicePublicKey(key)
        self.pem = pem
    }

    func signature(ofDigest digest: Data) throws(KeyError) -> Data {
        try failing(as: .unavailable) { try key.signature(ofDigest: digest) }
    }

    func urgentSignature(ofDigest digest: Data, until deadline: ContinuousClock.Instant) throws(KeyError) -> Data {
        try signature(ofDigest: digest)
    }

    func sharedSecret(with peer: DevicePublicKey) throws(KeyError) -> WipedBytes {
        try failing(as: .badKey) { try key.sharedSecret(with: peer.key) }
    }
}

extension WipedBytes {
    /// OpenSSL's PEM reader takes no longer passphrase.
    func checkAsPIN() throws(KeyError) {
        guard (1...1023).contains(count) else {
            throw KeyError(.badArgument, "a PIN has 1 to 1,023 bytes, and this has \(count); pass nil for no PIN")
        }
    }

    /// HMAC pads its key with zeros (RFC 2104 §2), so a PIN that ends in one is the same as a shorter PIN.
    fileprivate func checkAsSoftwarePIN() throws(KeyError) {
        try checkAsPIN()
        guard withUnsafeBytes({ $0.last != 0 }) else {
            throw KeyError(
                .badArgument, "a software key's PIN can't end in a zero byte; drop it, or write random bytes in hex")
        }
    }
}

extension AsymmetricKey {
    static func reading(softwareKey pem: WipedBytes, pin: WipedBytes?) throws(KeyError) -> AsymmetricKey {
        try pin?.checkAsSoftwarePIN()
        // OpenSSL would take the first of two keys. With a PIN, the block that asks for it must be the key itself.
        guard pem.count(of: "PRIVATE KEY-----") <= 2, pin == nil || pem.count(of: "-----BEGIN ") <= 1 else {
            throw KeyError(.badKey, "the key's file has several PEM blocks; keep the one private key alone in it")
        }
        let found: (key: AsymmetricKey, wasEncrypted: Bool)
        do { found = try reading(pem: pem, passphrase: pin) } catch {
            switch error {
            case .needsPassphrase: throw KeyError(.needsPIN, "the key is encrypted; give its PIN")
            case .wrongPassphrase, .unsupportedCipher:
                throw KeyError(.wrongPIN, "the PIN is not the key's, or the key's file is damaged")
            case .tooCostly: throw KeyError(.badKey, "the key \(DerivationBudget.excess)")
            case .malformed:
                throw KeyError(
                    .badKey,
                    "no whole private key was found; give PEM with a BEGIN PRIVATE KEY line, or restore the file")
            }
        }
        // Otherwise a key that someone put in the file's place would pass for the one that the PIN protects.
        guard found.wasEncrypted || pin == nil else { throw KeyError(.wrongPIN, "the key has no PIN; give none") }
        guard !found.key.isP256 || found.key.halvesMatch else {
            throw KeyError(.badKey, "the key is damaged: its two halves don't belong together; restore the file")
        }
        return found.key
    }
}
