import Foundation
import PinlatchCommandLine
import PinlatchKeys
import PinlatchSupport

/// A private key's file. Its own label says whether the key is a TPM's or in software; with `--tpm` it must be
/// a TPM's.
struct KeyFile {
    private let pem: SecretBytes
    private let pin: SecretBytes?
    private let device: TPMDevice

    init(_ path: String, _ arguments: Arguments) throws {
        pem = try SecretBytes(contentsOf: .file(path))
        pin = try arguments.passphrase()
        device = try arguments.device()
        guard pem.holdsTPMKey || !arguments.has(.tpm) else {
            throw KeyError(
                .wrongStorage,
                "\(path) is not a TPM's key; to use a software key, which can be copied, leave out \(Option.tpm)")
        }
    }

    func deviceKey() async throws -> DeviceKey {
        try await DeviceKey(pemRepresentation: pem, in: pem.holdsTPMKey ? .tpm(device) : .software, pin: pin)
    }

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
