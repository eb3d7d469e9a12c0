import Foundation
import PinlatchAttest

/// Another server on a test's store: `PinlatchAttestPeer STORE SIGNAL COUNT MODE ARGUMENT...`.
///
/// It prints `ready` and waits for the file SIGNAL. Then it makes COUNT attempts at once, over several
/// connections, and prints the outcome of each on a line.
@main
struct Peer {
    typealias Attempt = @Sendable (any AttestationStore, _ number: UInt32) async throws -> String

    static func main() async {
        do { try await run(Array(CommandLine.arguments.dropFirst())) } catch {
            FileHandle.standardError.write(Data("\(error)\n".utf8))
            exit(1)
        }
    }

    private static func attempt(_ mode: String, _ words: [String]) throws -> Attempt {
        switch (mode, words.count) {
        case ("nonce", 1):
            return { store, _ in outcome(try await store.spendNonce(id: Data(words[0].utf8), expiry: .distantFuture)) }
        case ("challenge", 1):
            return { store, _ in outcome(try await store.spendChallenge(id: Data(words[0].utf8)) != nil) }
        case ("counter", 2):
            guard let counter = UInt32(words[1]) else { throw CocoaError(.featureUnsupported) }
            return { store, _ in outcome(try await store.spendCounter(counter, ofKey: words[0])) }
        case ("counters", 1):
            return { outcome(try await $0.spendCounter($1, ofKey: words[0])) }
        case ("bind", 1):
            let key = try DevicePublicKey(pemRepresentation: words[0])
            return { store, _ in
                let name: String = UUID().uuidString
                let enrolled = EnrolledKey(
                    id: name, account: name, kind: .unattested, publicKey: key, enrolledAt: Date())
                return outcome(try await store.bind(enrolled))
            }
        case ("request", 4...):
            return try request(words)
        default: throw CocoaError(.featureUnsupported)
        }
    }

    /// Verifies a POST, given as `ROOT APP-ID TARGET BODY NAME VALUE...`. A refusal's outcome is its step.
    private static func request(_ words: [String]) throws -> Attempt {
        let configuration = VerifierConfiguration(
            publicURL: URL(string: words[0]),
            appAttest: try AppAttestVerifier(appID: words[1], environment: .development))
        let headers: [(name: String, value: String)] = stride(from: 5, to: words.count, by: 2).map {
            (words[$0 - 1], words[$0])
        }
        return { store, _ in
            do {
                _ = try await DeviceVerifier(store: store, configuration: configuration)
                    .verify(method: "POST", target: words[2], headers: headers, body: Data(words[3].utf8))
                return outcome(true)
            } catch let failure as AttestationFailure { return failure.step.rawValue }
        }
    }

    private static func run(_ words: [String]) async throws {
        guard words.count >= 4, let count = UInt16(words[2]) else { throw CocoaError(.featureUnsupported) }
        let attempt: Attempt = try attempt(words[3], Array(words.dropFirst(4)))
        // One connection would put this process's attempts in a queue.
        var stores: [any AttestationStore] = []
        if words[0].hasPrefix("postgresql:") {
            stores = [try await PostgreSQLAttestationStore(connection: words[0], timeLimit: .seconds(60))]
        } else {
            for _ in 0..<4 { stores.append(try await SQLiteAttestationStore(at: URL(filePath: words[0]))) }
        }
        say("ready")
        for _ in 0..<60_000 where access(words[1], F_OK) != 0 { try await Task.sleep(for: .milliseconds(1)) }
        try await withThrowingTaskGroup(of: String.self) { group in
            for index in 0..<Int(count) {
                let store: any AttestationStore = stores[index % stores.count]
                group.addTask { try await attempt(store, UInt32(index + 1)) }
            }
            for try await line in group { say(line) }
        }
    }

    private static func outcome(_ hasWon: Bool) -> String { hasWon ? "won" : "lost" }

    private static func say(_ line: String) { FileHandle.standardOutput.write(Data((line + "\n").utf8)) }
}
