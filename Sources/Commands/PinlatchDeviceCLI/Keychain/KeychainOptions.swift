import Foundation
import PinlatchCommandLine
import PinlatchKeychain
import PinlatchSupport

/// The options that say which keychain to open, and how.
enum KeychainOptions {
    static let opening: [Option] = [store, group, .passphraseFile, keyFile, tpm, .ownerPassword]
    /// For the commands that make a store if there is none.
    static let making: [Option] = opening + [pin, always]

    static let attribute: Option = .init("--attribute", value: "KEY=VALUE", help: "An attribute of the item")
        .repeating()
    static let itemPassphrase: Option = .init(
        "--item-passphrase-file", value: "FILE", help: "Read the item's own passphrase or PIN from this file")

    private static let store: Option = .init("--store", value: "FILE", help: "The keychain's file").required()
    private static let group: Option = .init("--group", value: "NAME", help: "The access group, in place of default")
    private static let keyFile: Option = .init(
        "--key-file", value: "FILE", help: "32 or more random bytes that open the class always")
    private static let tpm: Option = .init(
        "--tpm", value: "TCTI", help: "Use this TPM, such as \(TPMDevice.system.tcti); none by default")
    private static let pin: Option = .init("--tpm-pin", help: "Have the TPM check the passphrase, as a PIN")
    private static let always: Option = .init(
        "--tpm-always", help: "Let the TPM open the class always, and all names, with no passphrase")

    static func keychain(_ arguments: Arguments) async throws -> Keychain {
        try await keychain(arguments, passphrase: arguments.passphrase())
    }

    /// For a command that has read the passphrase already: its file may be a pipe.
    static func keychain(_ arguments: Arguments, passphrase: SecretBytes?) async throws -> Keychain {
        var existing: KeychainConfiguration = try configuration(arguments)
        existing.createsIfMissing = false
        return try await Keychain(at: file(arguments), passphrase: passphrase, configuration: existing)
    }

    static func file(_ arguments: Arguments) throws -> URL { try arguments.required(store, URL.file) }

    static func configuration(_ arguments: Arguments) throws -> KeychainConfiguration {
        var configuration = KeychainConfiguration(
            keyFile: try arguments.value(keyFile, URL.file), tpm: arguments.has(tpm) ? try arguments.device() : nil)
        if let name = try arguments.value(group, { $0 }) { configuration.accessGroup = name }
        configuration.passphraseIsTPMPIN = arguments.has(pin)
        configuration.tpmOpensAlways = arguments.has(always)
        return configuration
    }

    static func attributes(_ arguments: Arguments) throws -> [String: String] {
        var attributes: [String: String] = [:]
        _ = try arguments.values(attribute) { text in
            let parts: [Substring.UnicodeScalarView] = text.unicodeScalars.split(
                separator: "=", maxSplits: 1, omittingEmptySubsequences: false)
            guard parts.count == 2 else { throw CommandFailure("write KEY=VALUE") }
            guard attributes.updateValue(String(parts[1]), forKey: String(parts[0])) == nil else {
                throw CommandFailure("\(String(parts[0]).printable) is given twice")
            }
        }
        return attributes
    }

    static func choice<Choice: CustomStringConvertible>(_ name: String, among choices: [Choice]) throws -> Choice {
        guard let choice = choices.first(where: { $0.description == name }) else {
            throw CommandFailure("write one of \(choices.map(\.description).joined(separator: ", "))")
        }
        return choice
    }
}

extension KeychainError: StatusError {
    package var exitStatus: ExitStatus {
        switch code {
        case .locked, .wrongPassphrase, .wrongKeyFile, .wrongPIN, .lockedOut, .otherTPM, .changedItem, .changedIndex,
            .wrongProtection:
            .refused
        case .noTPM, .unavailable, .busy: .network
        default: .usage
        }
    }
}
