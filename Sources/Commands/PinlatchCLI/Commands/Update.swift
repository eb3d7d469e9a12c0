import Foundation
import Pinlatch
import PinlatchCommandLine
import PinlatchFetch
import PinlatchSupport

/// `pinlatch update`.
enum Update {
    static let command: Command = .init(
        "update", summary: "Make a signing key, or sign a policy as an update",
        example: "pinlatch update sign Policy.plist --key update.key > policy.json", commands: [keygen, sign])

    private static let keygen: Command = .init(
        "keygen", summary: "Write a new signing key, and print its public key for SigningKeys", options: [out],
        example: "pinlatch update keygen --out update.key", action: makeKey)
    private static let sign: Command = .init(
        "sign", summary: "Print a policy as a signed update, with its files inline", operands: .one("POLICY"),
        options: [key, .at], example: "pinlatch update sign Policy.plist --key update.key > policy.json",
        action: signPolicy)

    private static let out: Option = .init("--out", value: "FILE", help: "A new file for the private key").required()
    private static let key: Option = .init("--key", value: "FILE", help: "The private key that keygen wrote")
        .required()

    private static func makeKey(_ arguments: Arguments, _ console: Console) throws -> ExitStatus {
        let key = try UpdateSigningKey()
        try arguments.required(out) { try key.write(to: .file($0)) }
        console.output.line(key.publicKey.description)
        return .success
    }

    private static func signPolicy(_ arguments: Arguments, _ console: Console) throws -> ExitStatus {
        let key: UpdateSigningKey = try arguments.required(key) { try UpdateSigningKey(contentsOf: .file($0)) }
        let update: Data = try key.sign(
            policyAt: .file(arguments.operands.first ?? ""), at: arguments.time() ?? Date(),
            onWarning: { console.note($0.description) })
        console.output.write(update)
        return .success
    }
}
