import Foundation
import PinlatchAttestTesting

/// The rate at which proofs that were made beforehand are verified: by one task in memory, or by 64 on PostgreSQL.
@main
struct AttestBench {
    typealias Proof = @Sendable (DeviceVerifier) async throws -> EnrolledKey

    struct Failure: Error, CustomStringConvertible {
        let description: String
    }

    /// Carries a request out of the signer in place of sending it.
    struct Signed: Error {
        let headers: HeaderFields
    }

    static let body: Data = .init(repeating: 0x61, count: 1024)
    static let target: String = "/orders?page=2"

    let root: URL
    let url: URL
    let verifier: DeviceVerifier
    let apple: FakeAppleDevice

    static func main() async throws { try await run() }

    /// Prints the rate for each second. It is off the main actor, as a server's handlers are: from there, each call
    /// would go to another thread and back.
    private static func run() async throws {
        let words: [String] = Array(CommandLine.arguments.dropFirst())
        guard words.count == (words.first == "postgresql" ? 3 : 2), let count = Int(words[1]), count > 0 else {
            throw Failure(
                description:
                    "usage: AttestBench request|apple-request|apple-assertion COUNT, or postgresql COUNT CONNECTION")
        }
        guard words.count == 2 else {
            return try await Self(store: PostgreSQLAttestationStore(connection: words[2])).runFleet(requests: count)
        }
        let bench = try Self(store: MemoryAttestationStore())
        let make: () async throws -> Proof = try await bench.maker(of: words[0])
        var proofs: [Proof] = []
        for _ in 0..<count { proofs.append(try await make()) }
        let time: Duration = try await ContinuousClock().measure {
            for proof in proofs where try await proof(bench.verifier).account != "ann" {
                throw Failure(description: "a proof was taken for another account's")
            }
        }
        print(Duration.seconds(count) / time)
    }

    /// Each key makes ten of the requests, and no two that follow each other.
    private func runFleet(requests count: Int) async throws {
        var makers: [() async throws -> Proof] = []
        for _ in 0...count / 10 { makers.append(try await maker(of: "request")) }
        var proofs: [Proof] = []
        for index in 0..<count { proofs.append(try await makers[index % makers.count]()) }
        let time: Duration = try await ContinuousClock().measure {
            try await withThrowingDiscardingTaskGroup { [proofs, verifier] group in
                for task in 0..<64 {
                    group.addTask {
                        for index in stride(from: task, to: count, by: 64) { _ = try await proofs[index](verifier) }
                    }
                }
            }
        }
        print(Duration.seconds(count) / time)
    }

    init(store: any AttestationStore) throws {
        guard let root = URL(string: "https://api.example.com"), let url = URL(string: "\(root)\(Self.target)") else {
            throw Failure(description: "the URL is malformed")
        }
        self.root = root
        self.url = url
        apple = try FakeAppleDevice()
        let app = try AppAttestVerifier(
            appID: apple.appID, environment: apple.environment, roots: apple.roots)
        verifier = try DeviceVerifier(
            store: store, configuration: VerifierConfiguration(publicURL: root, appAttest: app))
    }

    /// Enrols a key, and returns what makes its proofs.
    func maker(of kind: String) async throws -> () async throws -> Proof {
        switch kind {
        case "request":
            let key = try await DeviceKey.generate(in: .software)
            try await verifier.register(unattested: key.publicKey, account: "ann")
            let signer = try RequestSigningMiddleware(key: key, origins: [root])
            return { Self.proof(of: try await headers(from: signer)) }
        case "apple-request":
            let id: String = try await enrolApple()
            return { Self.proof(of: try await apple.signatureHeaders(id, method: .post, url: url, body: Self.body)) }
        case "apple-assertion":
            let id: String = try await enrolApple()
            return {
                let assertion: Data = try await apple.generateAssertion(id, clientData: Self.body)
                return { try await $0.verify(assertion: assertion, keyID: id, clientData: Self.body) }
            }
        default: throw Failure(description: "no proof is called \(kind)")
        }
    }

    private func enrolApple() async throws -> String {
        let challenge: Data = try await verifier.issueChallenge(for: "ann")
        let attestation: Data = try await apple.attestKey(apple.generateKey(), challenge: challenge)
        return try await verifier.enrol(attestation: attestation, challenge: challenge, account: "ann").id
    }

    private func headers(from signer: RequestSigningMiddleware) async throws -> HeaderFields {
        let request = PinnedRequest(url, method: .post, body: Self.body)
        do { _ = try await signer.handle(request) { throw Signed(headers: $0.headers) } } catch let signed as Signed {
            return signed.headers
        }
        throw Failure(description: "the signer passed nothing on")
    }

    private static func proof(of signature: HeaderFields) -> Proof {
        let headers: [(name: String, value: String)] =
            [("Host", "api.example.com"), ("Accept", "*/*"), ("Content-Length", "\(body.count)")] + signature
        return { try await $0.verify(method: "POST", target: target, headers: headers, body: body) }
    }
}
