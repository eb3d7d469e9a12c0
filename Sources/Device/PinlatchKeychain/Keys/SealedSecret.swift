import FoundationEssentials
import PinlatchDeviceKeys
import PinlatchDeviceOpenSSL
import PinlatchSupport

/// A secret under a key file, a passphrase or a TPM.
struct SealedSecret: Equatable, Sendable {
    enum Method: UInt8, Sendable {
        case keyFile = 1
        case passphrase = 2
        case tpm = 3
        case tpmWithPIN = 4
    }

    /// From 1 MiB to 1 GiB. A stored cost is a stranger's number until the passphrase has been checked with it.
    private static let costs: ClosedRange<UInt8> = 10...20

    let method: Method
    /// A salt, scrypt's cost and a salt, or a TPM key's PEM.
    private let parameters: Data
    private let sealed: Data

    var encoded: WipedBytes { Fields.join([Fields.number(UInt64(method.rawValue)), parameters, sealed]) }

    /// The secret's size. Nil unless it has the form that sealing under a passphrase gives.
    var countUnderPassphrase: Int? {
        let count: Int = sealed.count - AEAD.nonceSize - 16
        guard method == .passphrase, parameters.count == 33, let cost = parameters.first, Self.costs.contains(cost),
            count >= 0
        else { return nil }
        return count
    }

    init(decoding bytes: WipedBytes) throws(KeychainError) {
        var fields = Fields(bytes)
        method = try fields.code()
        parameters = try fields.next().data
        sealed = try fields.next().data
        guard fields.isAtEnd else { throw Fields.malformed }
    }

    /// `credential` is the key file's contents, the passphrase or the PIN.
    init(
        _ secret: WipedBytes, by method: Method, with credential: SecretBytes?, context: Data,
        _ configuration: KeychainConfiguration
    ) async throws {
        if method != .keyFile, let credential, !(1...1023).contains(credential.count) {
            throw KeychainError(.badArgument, "a passphrase or PIN has 1 to 1,023 bytes, not \(credential.count)")
        }
        self.method = method
        switch method {
        case .keyFile, .passphrase:
            let cost: Data = method == .passphrase ? Data([configuration.scryptCost]) : Data()
            let chosen: Data = try cost + WipedBytes.random(count: 32).data
            parameters = chosen
            sealed = try await Derivation.run {
                try Self.key(from: credential, by: method, parameters: chosen).encrypt(secret, context: context)
            }
        case .tpm, .tpmWithPIN:
            let key: DeviceKey = try await .generate(in: .tpm(configuration.requireTPM()), pin: credential)
            parameters = key.pemRepresentation.data
            sealed = try await key.seal(SecretBytes(secret), context: context)
        }
    }

    /// `owner` is what an error says that the credential should belong to.
    func open(with credential: SecretBytes?, of owner: String, context: Data, _ configuration: KeychainConfiguration)
        async throws -> WipedBytes
    {
        switch method {
        case .keyFile, .passphrase:
            let secret: WipedBytes? = try await Derivation.run {
                try Self.key(from: credential, by: method, parameters: parameters).decrypt(sealed, context: context)
            }
            if let secret { return secret }
            throw method == .keyFile
                ? KeychainError(.wrongKeyFile, "the key file is not that of \(owner); give the one it was made with")
                : KeychainError(.wrongPassphrase, "the passphrase is not that of \(owner)")
        case .tpm, .tpmWithPIN:
            let key = try await DeviceKey(
                pemRepresentation: SecretBytes(parameters), in: .tpm(configuration.requireTPM()), pin: credential)
            return try await key.unseal(sealed, context: context).wiped
        }
    }

    private static func key(from credential: SecretBytes?, by method: Method, parameters: Data) throws -> WipedBytes {
        guard let credential else { throw Fields.malformed }
        if method == .keyFile {
            return try KeyDerivation.extract(from: credential.wiped, salt: parameters).subkey(for: "key file")
        }
        guard let cost = parameters.first, costs.contains(cost) else {
            throw KeychainError(.damaged, "the stored scrypt cost is not between 2^10 and 2^20; restore from a backup")
        }
        // HMAC pads a key with zeros, so a passphrase that ends in one would equal a shorter one.
        let endsInZero: Bool = credential.withUnsafeBytes { $0.last == 0 }
        let passphrase: WipedBytes = endsInZero ? try credential.wiped.sha256() : credential.wiped
        return try KeyDerivation.scrypt(passphrase, salt: parameters.dropFirst(), cost: cost)
    }
}

/// One of the two derivations that a process runs at once, since scrypt takes 128 MiB for each. A cancelled one keeps
/// its place until it has ended.
package final class Derivation: Sendable {
    private static let free: Awaited<Int> = .init(2)

    package static func run<Value: Sendable>(_ work: @escaping @Sendable () throws -> Value) async throws -> Value {
        let place: Derivation = try await free.take { free in
            guard free > 0 else { return nil }
            free -= 1
            return Derivation()
        }
        return try await BlockingQueue().run { try withExtendedLifetime(place, work) }
    }

    deinit { Self.free.update { $0 += 1 } }
}
