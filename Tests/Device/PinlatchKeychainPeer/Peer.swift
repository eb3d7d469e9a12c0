import Foundation
import PinlatchKeychain

/// Another process on a test's store: `PinlatchKeychainPeer STORE STEP...`. It prints a line when a step has returned.
@main
struct Peer {
    private let file: URL
    private var keychain: Keychain?

    static func main() async {
        let words: [String] = Array(CommandLine.arguments.dropFirst())
        var peer = Peer(file: URL(filePath: words.first ?? ""))
        do {
            for step in words.dropFirst() { try await peer.take(step.split(separator: ":").map(String.init)) }
        } catch {
            say("\(error)")
            exit(1)
        }
    }

    private mutating func take(_ step: [String]) async throws {
        switch (step.first, step.count, keychain) {
        case ("meet", 1, _):
            // The test lets its peers go at one moment, by making a file.
            Self.say("ready")
            for _ in 0..<60_000 where access(file.path + ".go", F_OK) != 0 {
                try await Task.sleep(for: .milliseconds(1))
            }
        case ("open", _, _), ("share", _, _):
            var configuration = KeychainConfiguration()
            (configuration.scryptCost, configuration.cacheTimeout) = (10, .seconds(120))
            configuration.usesKernelKeyring = step[0] == "share"
            keychain = try await Keychain(
                at: file, passphrase: step.dropFirst().first.map { SecretBytes($0) }, configuration: configuration)
        case ("get", 2, let keychain?):
            Self.say(String(decoding: try await keychain.secret(named: step[1]).data, as: UTF8.self))
        case ("add", 3, let keychain?):
            for name in (0..<(Int(step[2]) ?? 0)).map({ "\(step[1])-\($0)" }) {
                try await keychain.add(.password(String(repeating: name, count: 1000)), named: name)
                Self.say(name)
            }
        case ("update", 3, let keychain?):
            for round in 0..<(Int(step[2]) ?? 0) {
                try await keychain.update(named: step[1], value: .password("\(round)"))
            }
        case ("change", 3, let keychain?):
            try await keychain.changePassphrase(from: SecretBytes(step[1]), to: SecretBytes(step[2]))
        default: throw CocoaError(.featureUnsupported)
        }
    }

    private static func say(_ line: String) { FileHandle.standardOutput.write(Data((line + "\n").utf8)) }
}
