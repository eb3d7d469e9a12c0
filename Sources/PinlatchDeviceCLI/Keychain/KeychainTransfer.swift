import Foundation
import PinlatchCommandLine
import PinlatchKeychain
import PinlatchSupport

/// `pinlatch-device keychain export` and `import`.
enum KeychainTransfer {
    static let export: Command = Command(
        "export", summary: "Print an encrypted copy of all but the device-only items",
        options: KeychainOptions.opening + [exportPassphrase],
        example: "pinlatch-device keychain export --store app.db --passphrase-file passphrase > backup"
    ) { arguments, console in
        guard !console.output.isTerminal else { throw CommandFailure("an export is not text; send it to a file") }
        let given: SecretBytes? = try arguments.passphrase()
        let keychain: Keychain = try await KeychainOptions.keychain(arguments, passphrase: given)
        // A PIN is safe only while the TPM counts the guesses, and nothing counts them for an export.
        let secret: SecretBytes = try passphrase(arguments, or: keychain.passphraseIsTPMPIN ? nil : given)
        let made: KeychainExport = try await keychain.exportItems(passphrase: secret)
        console.output.write(made.data)
        for item in made.leftOut { console.note("left out, as it is device-only: \(item.name.printable)") }
        return .success
    }

    static let `import`: Command = Command(
        "import", summary: "Add the items of an export, from standard input",
        options: KeychainOptions.making + [exportPassphrase, replace],
        example: "pinlatch-device keychain import --store new.db --passphrase-file passphrase < backup"
    ) { arguments, _ in
        let given: SecretBytes? = try arguments.passphrase()
        let secret: SecretBytes = try passphrase(arguments, or: given)
        // Opened first, so that a bad export or a mistyped passphrase makes no store.
        let entries: [Entry] = try await Keychain.entries(
            in: SecretBytes.standardInput(limit: 257 << 20).data, passphrase: secret)
        try await KeychainOptions.keychain(arguments, passphrase: given, creating: true)
            .insert(entries, replacingExisting: arguments.has(replace))
        return .success
    }

    private static let exportPassphrase: Option = Option(
        "--export-passphrase-file", value: "FILE", help: "The export's passphrase, if it is not the store's")
    private static let replace: Option = Option("--replace", help: "Replace items whose names are taken")

    private static func passphrase(_ arguments: Arguments, or fallback: SecretBytes?) throws -> SecretBytes {
        guard let secret = try arguments.passphrase(exportPassphrase) ?? fallback else {
            throw CommandFailure("give the export's passphrase with \(exportPassphrase) FILE")
        }
        return secret
    }
}
