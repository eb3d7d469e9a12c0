import Foundation
import Pinlatch
import PinlatchCommandLine
import PinlatchFetch
import PinlatchSupport

/// `pinlatch update`.
enum Update {
    static let command: Command = .init(
        "update", summary: "Make, examine and install signed updates",
        example: "pinlatch update sign Policy.plist --key update.key > policy.json",
        commands: [keygen, sign, show, verify, install])

    private static let keygen: Command = .init(
        "keygen", summary: "Write a new signing key, and print its public key for SigningKeys", options: [out],
        example: "pinlatch update keygen --out update.key", action: makeKey)
    private static let sign: Command = .init(
        "sign", summary: "Print a policy as a signed update, or add a signature to an update", operands: .one("FILE"),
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
        let url: URL = try .file(arguments.operands.first ?? "")
        let contents = try Data(policyAt: url)
        let now: Date = try arguments.time() ?? Date()
        let warn: (PolicyFinding) -> Void = { console.note($0.description) }
        // An envelope is JSON, which a policy never is.
        let isEnvelope: Bool =
            contents.first { $0 > 0x20 && $0 < 0x7F } == UInt8(ascii: "{")
            && contents.filter { $0 != 0 }.range(ofMarker: "\"payload".utf8) != nil
        console.output.write(
            isEnvelope
                ? try key.addSignature(to: contents, at: now, onWarning: warn)
                : try key.sign(contents, file: url.lastPathComponent, access: .beside(url), at: now, onWarning: warn))
        return .success
    }
}
