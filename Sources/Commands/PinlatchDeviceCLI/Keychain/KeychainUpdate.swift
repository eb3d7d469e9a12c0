import Foundation
import PinlatchCommandLine
import PinlatchKeychain

/// `pinlatch-device keychain update`.
enum KeychainUpdate {
    static let command: Command = .init(
        "update", summary: "Give an item the value on standard input, in one step", operands: .one("NAME"),
        options: KeychainOptions.opening + [
            keepValue, KeychainOptions.attribute, protection, KeychainOptions.itemPassphrase,
        ],
        example: "pinlatch-device keychain update api-token --store app.db --passphrase-file passphrase < token",
        action: run)

    private static let keepValue: Option = .init("--keep-value", help: "Change only the attributes or the class")
    private static let protection: Option = .init("--protection", value: "CLASS", help: "Move it to this class")

    private static func run(_ arguments: Arguments, _ console: Console) async throws -> ExitStatus {
        let name: String = arguments.operands[0]
        let chosen: KeychainProtection? = try arguments.value(protection) {
            try KeychainOptions.choice($0, among: KeychainProtection.all)
        }
        let attributes: [String: String]? =
            arguments.has(KeychainOptions.attribute) ? try KeychainOptions.attributes(arguments) : nil
        let keychain: Keychain = try await KeychainOptions.keychain(arguments)
        let kind: KeychainItem.Kind? = try await keychain.items(matching: KeychainQuery(name: name)).first?.kind
        try await keychain.update(
            named: name, value: arguments.has(keepValue) ? nil : kind.map(KeychainAdd.value(of:)),
            attributes: attributes,
            protection: chosen, itemPassphrase: arguments.passphrase(KeychainOptions.itemPassphrase))
        return .success
    }
}
