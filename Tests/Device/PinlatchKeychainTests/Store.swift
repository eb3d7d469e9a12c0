import Foundation
import PinlatchKeychain
import PinlatchSQLite
import PinlatchSupport
import PinlatchTestSupport
import Testing

/// A keychain's file in a scratch folder, with a cheap scrypt. It stays out of the kernel keyring unless asked.
struct Store {
    let folder: ScratchFolder
    let file: URL
    var configuration: KeychainConfiguration = .init()

    init(tpm: TPMDevice? = nil) throws {
        folder = try ScratchFolder()
        file = folder.url.appending(path: "keychain.db")
        (configuration.scryptCost, configuration.usesKernelKeyring) = (10, false)
        (configuration.cacheTimeout, configuration.tpm) = (.seconds(120), tpm)
    }

    var bytes: Data { get throws { try Data(contentsOf: file) } }
    var exists: Bool { FileManager.default.fileExists(atPath: file.path) }

    func open(_ passphrase: String? = "sesame", _ adjust: (inout KeychainConfiguration) -> Void = { _ in }) async throws
        -> Keychain
    {
        var adjusted: KeychainConfiguration = configuration
        adjust(&adjusted)
        return try await Keychain(at: file, passphrase: passphrase.map { SecretBytes($0) }, configuration: adjusted)
    }

    /// Holds `a` and `b`, whose values are their names in upper case.
    func filled() async throws -> Keychain {
        let keychain: Keychain = try await open()
        try await keychain.add(
            ["a", "b"].map { KeychainAddition(.password($0.uppercased()), named: $0, attributes: ["account": $0]) })
        return keychain
    }

    @discardableResult
    func put(_ contents: Data, as name: String = "keychain.db", mode: mode_t = 0o600) throws -> URL {
        let written: URL = try folder.write(name, contents)
        try #require(chmod(written.path, mode) == 0)
        return written
    }

    func keyFile(_ name: String = "key") throws -> URL { try put(SecretBytes.random(count: 32).data, as: name) }

    func database() async throws -> SQLiteDatabase {
        try await SQLiteDatabase(at: file.path, format: .keychain, createsIfMissing: false)
    }

    /// Runs statements on the file, behind the keychain's back.
    @discardableResult
    func sql(_ text: String, _ arguments: [SQLValue] = []) async throws -> [[SQLValue]] {
        try await database().write { transaction in
            try text.split(separator: ";").flatMap { try transaction.rows(String($0), arguments) }
        }
    }

    /// Starts another process on the store. Tests/Device/PinlatchKeychainPeer has the steps.
    func peer(_ steps: String) throws -> ChildProcess {
        try ChildProcess(.at(Self.peer), [file.path] + steps.split(separator: " ").map(String.init))
    }

    static let peer: URL = .init(filePath: "/proc/self/exe").resolvingSymlinksInPath().deletingLastPathComponent()
        .appending(path: "PinlatchKeychainPeer")
}

extension Keychain {
    func text(_ name: String, own: String? = nil) async throws -> String {
        let value: SecretBytes = try await secret(named: name, itemPassphrase: own.map { SecretBytes($0) })
        return String(decoding: value.data, as: UTF8.self)
    }

    func names(_ query: KeychainQuery = .all) async throws -> [String] { try await items(matching: query).map(\.name) }
}

func expect<Value>(
    _ code: KeychainError.Code, at place: SourceLocation = #_sourceLocation, _ body: () async throws -> Value
)
    async
{
    do {
        _ = try await body()
        Issue.record("nothing was thrown, and \(code) should be", sourceLocation: place)
    } catch {
        #expect((error as? KeychainError)?.code == code, "\(error)", sourceLocation: place)
    }
}
