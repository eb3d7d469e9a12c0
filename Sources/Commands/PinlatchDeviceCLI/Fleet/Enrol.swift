import Foundation
import PinlatchCommandLine
import PinlatchDeviceOpenSSL
import PinlatchFetch
import PinlatchKeys
import PinlatchSupport

/// `pinlatch-device enrol` and `endorsement`.
enum Enrol {
    /// The body of the second request. In JSON, both are base64.
    struct Answer: Codable {
        let attestation: Data
        let challenge: Data
    }

    static let command: Command = .init(
        "enrol", summary: "Enrol a key of this machine's TPM, by POSTs to URL/challenge and URL/enrol",
        operands: .one("URL"),
        options: [key, token, .passphraseFile, .header, .maxTime] + Option.ofAnEndorsement + Option.ofAClient,
        example:
            "pinlatch-device enrol https://api.example.com --key device.key --policy Info.plist --token-file token",
        action: run)

    static let endorsement: Command = .init(
        "endorsement", summary: "Print the hash by which a server knows this machine's TPM",
        options: Option.ofAnEndorsement,
        example: "pinlatch-device endorsement"
    ) { arguments, console in
        console.output.line(try await arguments.attestService().endorsementHash().base64)
        return .success
    }

    private static let key: Option = .init(
        "--key", value: "FILE", help: "The key, which is made if the file is missing"
    ).required()
    private static let token: Option = .init(
        "--token-file", value: "FILE", help: "Send this bearer token, to name the account")

    private static func run(_ arguments: Arguments, _ console: Console) async throws -> ExitStatus {
        let server: URL = try URLArgument(arguments.operands[0]).url
        let service: DeviceAttestService = try arguments.attestService()
        let template = try RequestOptions(arguments)
        let bearer: SecretBytes? = try arguments.passphrase(token)
        let client: PinnedClient = try await arguments.client(reportingOn: console)
        func post(_ route: String, _ body: Data, type: String) async throws -> Data {
            var request: PinnedRequest = template.request(to: server.appending(path: route))
            request.method = .post
            request.body = .data(body)
            request.headers["Content-Type"] = type
            if let bearer {
                request.headers["Authorization"] = "Bearer " + String(decoding: bearer.data, as: UTF8.self)
            }
            // The introduction identifies the machine, so no reply may choose who gets it.
            request.followsRedirects = false
            request.maximumBodySize = 64 << 10
            return try Self.body(of: await client.send(request), route: route)
        }
        let introduction: Data = try await service.introduction()
        let deviceKey: DeviceKey = try await key(arguments, service)
        let challenge: Data = try await post("challenge", introduction, type: "application/octet-stream")
        let attestation: Data = try await service.attestKey(deviceKey, challenge: challenge, server: server)
        let answer: Data = try JSONEncoder().encode(Answer(attestation: attestation, challenge: challenge))
        _ = try await post("enrol", answer, type: "application/json")
        console.output.line(try deviceKey.publicKey.keyID)
        return .success
    }

    /// A new key is on the disk before a server hears of it.
    private static func key(_ arguments: Arguments, _ service: DeviceAttestService) async throws -> DeviceKey {
        let path: String = try arguments.required(key) { $0 }
        guard !FileManager.default.fileExists(atPath: path) else {
            return try await DeviceKey(
                contentsOf: .file(path), in: .tpm(arguments.device()), pin: arguments.passphrase())
        }
        let made: DeviceKey = try await service.generateKey(pin: arguments.passphrase())
        try made.write(to: .file(path))
        return made
    }

    private static func body(of response: PinnedResponse, route: String) throws -> Data {
        guard !(200..<300).contains(response.status) else { return response.body }
        let words: String = String(decoding: response.body.prefix(500), as: UTF8.self).printable
        throw CommandFailure(
            "the server answered \(response.status) at /\(route): \(words)",
            status: [401, 403].contains(response.status) ? .refused : .network)
    }
}

extension Option {
    /// They choose the endorsement key, and must be the same wherever one machine is concerned.
    static let ofAnEndorsement: [Option] = ofATPM + [endorsementPassword, endorsementKind, endorsementCertificate]

    fileprivate static let endorsementKind: Option = .init(
        "--endorsement", value: "KIND", help: "rsa2048, p256 or p384; by default the first with a certificate")
    fileprivate static let endorsementCertificate: Option = .init(
        "--ek-certificate", value: "FILE", help: "Its certificate and then its issuers, if the TPM stores none")
}

extension Arguments {
    func attestService() throws -> DeviceAttestService {
        let kind: EndorsementKind? = try value(.endorsementKind) { name in
            guard let kind: EndorsementKind = ["rsa2048": .rsa2048, "p256": .p256, "p384": .p384][name] else {
                throw CommandFailure("write rsa2048, p256 or p384")
            }
            return kind
        }
        let chain: [X509Certificate] =
            try value(.endorsementCertificate) { try X509Certificate.all(contentsOf: .file($0)) } ?? []
        return DeviceAttestService(
            tpm: try device(), endorsement: kind, certificate: chain.first, intermediates: Array(chain.dropFirst()))
    }
}
