import Foundation
import PinlatchCommandLine
import PinlatchKeychain
import PinlatchSupport

/// `pinlatch-device keychain export` and `import`.
enum KeychainTransfer {
    static let export: Command = .init(
        "export", summary: "Print an encrypted copy of all but the device-only items",
        options: KeychainOptions.opening + [exportPassphrase, portableOnly, salvage],
        example: "pinlatch-device keychain export --store app.db --passphrase-file passphrase > backup"
    ) { arguments, console in
        guard !console.output.isTerminal else { throw CommandFailure("an export is not text; send it to a file") }
        let given: SecretBytes? = try arguments.passphrase()
        let keychain: Keychain = try await KeychainOptions.keychain(arguments, passphrase: given)
        // A PIN is safe only while the TPM counts the guesses, and nothing counts them for an export.
        let secret: SecretBytes = try passphrase(arguments, or: keychain.passphraseIsTPMPIN ? nil : given)
        let made: KeychainExport = try await keychain.exportItems(passphrase: secret, salvaging: arguments.has(salvage))
        console.output.write(made.data)
        for item in made.leftOut { console.note("left out, as it is device-only: \(item.name.printable)") }
        for item in made.unverified { console.note("check it, as it may have been planted: \(item.name.printable)") }
        if arguments.has(salvage) {
            console.note("salvaged: \(made.items.count); damaged or lost: \(made.damagedCount)")
        }
        if !made.leftOut.isEmpty, !arguments.has(portableOnly) {
            throw CommandFailure(
                "the export was written, but is not whole; if that is meant, add \(portableOnly)", status: .refused)
        }
        return made.damagedCount == 0 && made.unverified.isEmpty ? .success : .refused
    }

    static let `import`: Command = .init(
        "import", summary: "Add the items of an export, from standard input",
        options: KeychainOptions.making + [exportPassphrase, replace, fallback],
        example: "pinlatch-device keychain import --store new.db --passphrase-file passphrase < backup"
    ) { arguments, _ in
        let given: SecretBytes? = try arguments.passphrase()
        let secret: SecretBytes = try passphrase(arguments, or: given)
        try await Keychain.importItems(
            from: SecretBytes.standardInput(limit: 257 << 20).data, exportPassphrase: secret,
            replacingExisting: arguments.has(replace),
            fallback: arguments.value(fallback) { try KeychainOptions.choice($0, among: KeychainProtection.all) },
            to: KeychainOptions.file(arguments), passphrase: given,
            configuration: KeychainOptions.configuration(arguments))
        return .success
    }

    private static let exportPassphrase: Option = .init(
        "--export-passphrase-file", value: "FILE", help: "The export's passphrase, if it is not the store's")
    private static let salvage: Option = .init("--salvage", help: "Skip and count damaged items, in place of failing")
    private static let portableOnly: Option = .init(
        "--portable-only", help: "Succeed though device-only items are left out")
    private static let fallback: Option = .init(
        "--fallback", value: "CLASS", help: "The class for items that this group can only protect less well")
    private static let replace: Option = .init("--replace", help: "Replace items whose names are taken")

    private static func passphrase(_ arguments: Arguments, or other: SecretBytes?) throws -> SecretBytes {
        guard let secret = try arguments.passphrase(exportPassphrase) ?? other else {
            throw CommandFailure("give the export's passphrase with \(exportPassphrase) FILE")
        }
        return secret
    }
}
