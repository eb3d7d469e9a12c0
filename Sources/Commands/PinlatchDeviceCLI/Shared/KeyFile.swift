import Foundation
import PinlatchCommandLine
import PinlatchKeys
import PinlatchSupport

/// A private key's file. It must be a TPM's, or with `--software` must not.
struct KeyFile {
    private let pem: SecretBytes
    private let pin: SecretBytes?
    private let storage: KeyStorage

    init(_ path: String, _ arguments: Arguments) throws {
        pem = try SecretBytes(contentsOf: .file(path))
        pin = try arguments.passphrase()
        storage = try arguments.storage()
        guard pem.holdsPrivateKey else {
            throw KeyError(.badKey, "\(path) holds no whole private key in PEM; name the key's file")
        }
        if pem.holdsTPMKey, storage == .software {
            throw KeyError(.wrongStorage, "\(path) is a TPM's key; leave out \(Option.software)")
        }
        guard pem.holdsTPMKey || storage == .software else {
            throw KeyError(
                .wrongStorage,
                "\(path) is not a TPM's key; to use a software key, which can be copied, give \(Option.software)")
        }
    }

    func deviceKey() async throws -> DeviceKey { try await DeviceKey(pemRepresentation: pem, in: storage, pin: pin) }

    /// Unlike a device key, this may be an X25519 key.
    func hpkeKey() async throws -> HPKE.PrivateKey {
        guard pem.holdsTPMKey else { return try await HPKE.PrivateKey(softwarePEM: pem, pin: pin) }
        return HPKE.PrivateKey(try await deviceKey())
    }

    /// A TPM key's file has its public half in the clear. A PIN that is given is checked all the same.
    func publicKey() async throws -> HPKE.PublicKey {
        #if TPM
            if pem.holdsTPMKey, pin == nil { return HPKE.PublicKey(try TPMKeyFile(pem: pem.data).checkedPublicKey()) }
        #endif
        return try await hpkeKey().publicKey
    }
}

extension HPKE.PublicKey {
    init(file path: String) throws {
        let text = try Data(readingFile: .file(path), limit: 1 << 20)
        try self.init(pemRepresentation: String(decoding: text, as: UTF8.self))
    }
}
