import Foundation
import PinlatchCommandLine
import PinlatchKeys

/// `pinlatch-device seal`.
enum Seal {
    static let command: Command = .init(
        "seal", summary: "Encrypt standard input to a public key, with HPKE",
        options: [recipient, .info, sender] + Option.ofAKey,
        example: "pinlatch-device seal --to device.pub --info orders < order.json > order.sealed", action: run)

    /// A message is held in memory, since none of it may be released before its tag is checked.
    static let messageLimit: Int = 256 << 20

    private static let recipient: Option = .init(
        "--to", value: "PUBLIC.pem", help: "The recipient's P-256 or X25519 public key"
    ).required()
    private static let sender: Option = .init(
        "--key", value: "FILE", help: "Prove that this key sealed it; the recipient gives --from")

    private static func run(_ arguments: Arguments, _ console: Console) async throws -> ExitStatus {
        let recipientKey: HPKE.PublicKey = try arguments.required(recipient, HPKE.PublicKey.init(file:))
        guard arguments.has(sender) || !arguments.has(.passphraseFile) else {
            throw CommandFailure("\(Option.passphraseFile) holds the PIN of \(sender); give both or neither")
        }
        guard arguments.has(sender) || !arguments.has(.tpm) else {
            throw CommandFailure("\(Option.tpm) names the TPM of \(sender); sealing without that needs no TPM")
        }
        guard !console.output.isTerminal else {
            throw CommandFailure("a sealed message is binary; send the output to a file or a pipe")
        }
        let senderKey: HPKE.PrivateKey? = try await arguments.value(sender) { try KeyFile($0, arguments) }?.hpkeKey()
        var context = try await HPKE.Sender(
            recipientKey: recipientKey, info: arguments.info, authenticatedBy: senderKey)
        let ciphertext: Data = try context.seal(SecretBytes.standardInput(limit: messageLimit))
        console.output.write(context.encapsulatedKey)
        console.output.write(ciphertext)
        return .success
    }
}

/// `pinlatch-device open`.
enum Open {
    static let command: Command = .init(
        "open", summary: "Decrypt what `seal` made, from standard input",
        options: [key, .info, sender] + Option.ofAKey,
        example: "pinlatch-device open --key device.key --info orders < order.sealed > order.json", action: run)

    private static let key: Option = .init("--key", value: "FILE", help: "The recipient's private key").required()
    private static let sender: Option = .init(
        "--from", value: "PUBLIC.pem", help: "Refuse a message that this key did not seal")

    private static func run(_ arguments: Arguments, _ console: Console) async throws -> ExitStatus {
        let senderKey: HPKE.PublicKey? = try arguments.value(sender, HPKE.PublicKey.init(file:))
        let recipient: HPKE.PrivateKey = try await KeyFile(arguments.required(key) { $0 }, arguments).hpkeKey()
        // The extra room is for the encapsulated key and the tag.
        let sealed: Data = try SecretBytes.standardInput(limit: Seal.messageLimit + (1 << 20)).data
        console.output.write(
            content: try await HPKE.open(sealed, with: recipient, info: arguments.info, authenticatedBy: senderKey))
        return .success
    }
}
