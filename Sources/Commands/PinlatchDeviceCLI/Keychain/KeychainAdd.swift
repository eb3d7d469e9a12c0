import Foundation
import PinlatchCommandLine
import PinlatchKeychain

/// `pinlatch-device keychain add`.
enum KeychainAdd {
    static let command: Command = .init(
        "add", summary: "Keep standard input as an item; the first makes the store", operands: .one("NAME"),
        options: KeychainOptions.making + [
            kind, KeychainOptions.attribute, protection, KeychainOptions.itemPassphrase, itemPIN,
        ], example: "pinlatch-device keychain add api-token --store app.db --passphrase-file passphrase < token",
        action: run)

    /// The kinds whose values are plain bytes or PEM.
    static let kinds: [KeychainItem.Kind] = [.password, .key, .certificate]

    private static let kind: Option = .init(
        "--kind", value: "KIND", help: "password (the default), key or certificate")
    private static let protection: Option = .init(
        "--protection", value: "CLASS", help: "Such as after-first-unlock; when-unlocked if there is a passphrase")
    private static let itemPIN: Option = .init("--item-pin", help: "Have the TPM check the item's own, as a PIN")

    private static func run(_ arguments: Arguments, _ console: Console) async throws -> ExitStatus {
        let chosen: KeychainItem.Kind? = try arguments.value(kind) { try KeychainOptions.choice($0, among: kinds) }
        let addition = try KeychainAddition(
            value(of: chosen ?? .password), named: arguments.operands[0],
            attributes: KeychainOptions.attributes(arguments),
            protection: arguments.value(protection) { try KeychainOptions.choice($0, among: KeychainProtection.all) },
            accessControl: accessControl(arguments))
        try await Keychain.add(
            addition, to: KeychainOptions.file(arguments), passphrase: arguments.passphrase(),
            configuration: KeychainOptions.configuration(arguments))
        return .success
    }

    static func value(of kind: KeychainItem.Kind) throws -> KeychainValue {
        let bytes: SecretBytes = try .standardInput(limit: 1 << 20)
        // As when the command before it in a pipeline has failed.
        guard bytes.count > 0 else { throw CommandFailure("standard input is empty; give the value there") }
        guard kind == .certificate else { return kind == .key ? .key(bytes) : .password(bytes) }
        let found: [X509Certificate] = try X509Certificate.all(in: bytes.data)
        guard found.count == 1 else { throw CommandFailure("found \(found.count) certificates; add one at a time") }
        return .certificate(found[0])
    }

    private static func accessControl(_ arguments: Arguments) throws -> KeychainAccessControl {
        guard let own = try arguments.passphrase(KeychainOptions.itemPassphrase) else {
            guard !arguments.has(itemPIN) else { throw CommandFailure("--item-pin needs --item-passphrase-file") }
            return .unrestricted
        }
        return arguments.has(itemPIN) ? .pin(own) : .passphrase(own)
    }
}
