import Foundation
import PinlatchCommandLine
import PinlatchKeys

/// `pinlatch-device open`.
enum Open {
    static let command: Command = Command(
        "open", summary: "Decrypt what `seal` made, from standard input",
        options: [key, .info, sender, .tpm, .passphraseFile],
        example: "pinlatch-device open --key device.key --info orders < order.sealed > order.json", action: run)

    private static let key: Option = Option("--key", value: "FILE", help: "The recipient's private key").required()
    private static let sender: Option = Option(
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
