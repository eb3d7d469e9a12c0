import Foundation
import PinlatchCommandLine
import PinlatchKeychain

/// `pinlatch-device keychain`.
enum KeychainCommand {
    static let command: Command = .init(
        "keychain", summary: "Keep secrets in an encrypted store",
        example: "pinlatch-device keychain add api-token --store app.db --passphrase-file passphrase < token",
        commands: [
            KeychainAdd.command, get, KeychainUpdate.command, KeychainList.command, delete, KeychainTransfer.export,
            KeychainTransfer.import,
            changePassphrase, lock,
        ])

    private static let required: Option = .init(
        "--protection", value: "CLASS", help: "Refuse an item that is in any other class")

    private static let get: Command = .init(
        "get", summary: "Print an item's value", operands: .one("NAME"),
        options: KeychainOptions.opening + [required, KeychainOptions.itemPassphrase],
        example: "pinlatch-device keychain get api-token --store app.db --passphrase-file passphrase"
    ) { arguments, console in
        let protection: KeychainProtection? = try arguments.value(required) {
            try KeychainOptions.choice($0, among: KeychainProtection.all)
        }
        let own: SecretBytes? = try arguments.passphrase(KeychainOptions.itemPassphrase)
        let (kind, bytes): (KeychainItem.Kind, SecretBytes) = try await KeychainOptions.keychain(arguments)
            .value(named: arguments.operands[0], ofKinds: KeychainAdd.kinds, requiring: protection, itemPassphrase: own)
        if kind == .certificate {
            console.output.write(Data(try X509Certificate(der: bytes.data).pem.utf8))
        } else {
            bytes.wiped.withUncopiedData { console.output.write(content: $0) }
        }
        return .success
    }

    private static let delete: Command = .init(
        "delete", summary: "Delete an item", operands: .one("NAME"), options: KeychainOptions.opening,
        example: "pinlatch-device keychain delete api-token --store app.db --passphrase-file passphrase"
    ) { arguments, _ in
        try await KeychainOptions.keychain(arguments).delete(named: arguments.operands[0])
        return .success
    }

    private static let newPassphrase: Option = .init(
        "--new-passphrase-file", value: "FILE", help: "Read the new passphrase or PIN from this file"
    ).required()

    private static let changePassphrase: Command = .init(
        "change-passphrase", summary: "Change an access group's passphrase or PIN",
        options: KeychainOptions.opening + [newPassphrase],
        example:
            "pinlatch-device keychain change-passphrase --store app.db --passphrase-file old --new-passphrase-file new"
    ) { arguments, _ in
        guard let old = try arguments.passphrase(), let new = try arguments.passphrase(newPassphrase) else {
            throw CommandFailure("give the present passphrase with --passphrase-file")
        }
        try await KeychainOptions.keychain(arguments, passphrase: nil).changePassphrase(from: old, to: new)
        return .success
    }

    private static let lock: Command = .init(
        "lock", summary: "Take an access group's keys out of the kernel keyring", options: KeychainOptions.opening,
        example: "pinlatch-device keychain lock --store app.db"
    ) { arguments, _ in
        try await KeychainOptions.keychain(arguments).forgetUnlock()
        return .success
    }
}
