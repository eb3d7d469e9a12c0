import Foundation
import PinlatchCommandLine
import PinlatchKeys

/// `pinlatch-device key`.
enum KeyCommand {
    static let command: Command = .init(
        "key", summary: "Make a device key, and get its public half or a certificate request",
        example: "pinlatch-device key create --out device.key",
        commands: [
            Command(
                "create", summary: "Make a P-256 key in the TPM, and print its public half",
                options: [out] + Option.ofAKey,
                example: "pinlatch-device key create --out device.key > device.pub", action: create),
            Command(
                "public", summary: "Print a key's public half", operands: .one("FILE"),
                options: Option.ofAKey, example: "pinlatch-device key public device.key > device.pub",
                action: printPublicHalf),
            Command(
                "csr", summary: "Print a certificate request for a key", operands: .one("FILE"),
                options: [subject, dns, uri] + Option.ofAKey,
                example: "pinlatch-device key csr device.key --subject 'CN=till-7,O=Example' > device.csr",
                action: printRequest),
        ])

    private static let out: Option = .init("--out", value: "FILE", help: "A new file for the key").required()
    private static let subject: Option = .init(
        "--subject", value: "NAME", help: "As CN=a,O=b or as /O=b/CN=a"
    ).required()
    private static let dns: Option = .init("--dns", value: "HOST", help: "An alternative DNS name").repeating()
    private static let uri: Option = .init("--uri", value: "URI", help: "An alternative URI").repeating()

    private static func create(_ arguments: Arguments, _ console: Console) async throws -> ExitStatus {
        let file: URL = try arguments.required(out) { try .file($0) }
        let storage: KeyStorage = try arguments.storage()
        let key: DeviceKey
        do { key = try await .generate(in: storage, pin: arguments.passphrase()) } catch let error as KeyError
            where error.code == .noTPM
        {
            let mend: String = "add \(Option.software)" + (arguments.has(.tpm) ? " in place of \(Option.tpm)" : "")
            throw CommandFailure(
                "\(error)\nFor a key that needs no TPM, but can be copied, \(mend).", status: error.exitStatus)
        }
        try key.write(to: file)
        console.output.write(Data(key.publicKey.pemRepresentation.utf8))
        return .success
    }

    private static func printPublicHalf(_ arguments: Arguments, _ console: Console) async throws -> ExitStatus {
        let key: HPKE.PublicKey = try await KeyFile(arguments.operands.first ?? "", arguments).publicKey()
        console.output.write(Data(key.pemRepresentation.utf8))
        return .success
    }

    private static func printRequest(_ arguments: Arguments, _ console: Console) async throws -> ExitStatus {
        let key: DeviceKey = try await KeyFile(arguments.operands.first ?? "", arguments).deviceKey()
        let request: CertificateRequest = try await key.certificateRequest(
            subject: arguments.required(subject) { $0 }, dnsNames: arguments.values(dns) { $0 },
            uris: arguments.values(uri) { $0 })
        console.output.write(Data(request.pemRepresentation.utf8))
        return .success
    }
}
