import Foundation
import PinlatchAttest
import PinlatchCommandLine
import PinlatchFetch
import PinlatchSupport

/// `pinlatch-device verify-attestation`.
enum VerifyAttestation {
    static let command: Command = .init(
        "verify-attestation", summary: "Judge an App Attest object, in binary or base64, against Apple's roots",
        operands: .one("FILE"), options: [appID, keyID, clientDataHash, environment, time],
        example: "pinlatch-device verify-attestation key.cbor --app-id ABCDE12345.com.example.app "
            + "--key-id \"$ID\" --client-data-hash \"$HASH\" --environment production", action: run)

    private static let appID: Option = .init(
        "--app-id", value: "TEAM.BUNDLE", help: "The team's ID and the bundle's"
    ).required()
    private static let keyID: Option = .init("--key-id", value: "BASE64", help: "What generateKey returned").required()
    private static let clientDataHash: Option = .init(
        "--client-data-hash", value: "BASE64", help: "What the app passed to attestKey, of any length"
    ).required()
    private static let environment: Option = .init(
        "--environment", value: "NAME", help: "development or production"
    ).required()
    private static let time: Option = .init(
        "--at", value: "TIME", help: "Judge as at this ISO 8601 time; an object is good for five minutes")

    private static func run(_ arguments: Arguments, _ console: Console) async throws -> ExitStatus {
        let chosen: AppAttestEnvironment = try arguments.required(environment, environment(named:))
        let verifier: AppAttestVerifier = try arguments.required(appID) {
            try AppAttestVerifier(appID: $0, environment: chosen)
        }
        let id: String = try arguments.required(keyID, bytes(inBase64:)).base64EncodedString()
        let hash: Data = try arguments.required(clientDataHash, bytes(inBase64:))
        let now: Date = try arguments.time(time) ?? Date()
        let object: Data = try object(in: .file(arguments.operands.first ?? ""))
        let attestation: AppAttestation
        do { attestation = try verifier.verifyAttestation(object, keyID: id, clientDataHash: hash, at: now) } catch {
            throw CommandFailure("\(error)", status: .refused)
        }
        report(attestation, on: console.output)
        return .success
    }

    /// A CBOR map starts with a byte that is not ASCII, so no attestation is also base64.
    private static func object(in file: URL) throws -> Data {
        let contents = try Data(readingFile: file, limit: 1 << 20)
        return Data(base64Encoded: contents.filter { !" \t\r\n".utf8.contains($0) }) ?? contents
    }

    private static func report(_ attestation: AppAttestation, on output: ConsoleStream) {
        let facts: KeyValuePairs<String, String?> = [
            "key ID": attestation.keyID, "platform": attestation.platform, "OS version": attestation.osVersion,
            "validation category": attestation.validationCategory?.description,
            "bundle version": attestation.bundleVersion, "receipt made": attestation.receipt.createdAt.timestamp,
            "receipt expires": attestation.receipt.expiresAt.timestamp,
        ]
        output.line(output.styled("accepted", .good))
        for case (let name, let value?) in facts { output.line("\(name): \(value.printable)") }
        output.write(Data(attestation.publicKey.pemRepresentation.utf8))
    }

    private static func environment(named name: String) throws -> AppAttestEnvironment {
        guard let found = [AppAttestEnvironment.development, .production].first(where: { $0.description == name })
        else { throw CommandFailure("write development or production") }
        return found
    }

    private static func bytes(inBase64 text: String) throws -> Data {
        guard let bytes = Data(base64Encoded: text), bytes.base64EncodedString() == text else {
            throw CommandFailure("this is not base64; write it with + and /, and with its padding")
        }
        return bytes
    }
}
