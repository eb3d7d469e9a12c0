import Foundation
import PinlatchKeychain

/// The cost of a look-up in a keychain of some size. A program of its own, so that `Bench` links only the client.
@main
struct KeychainBench {
    struct Failure: Error, CustomStringConvertible {
        let description: String
    }

    let keychain: Keychain
    let count: Int

    static func main() async throws {
        let words: [String] = Array(CommandLine.arguments.dropFirst())
        guard words.count == 3, ["fill", "find"].contains(words[0]), let count = Int(words[2]), count > 0 else {
            throw Failure(description: "usage: KeychainBench fill|find FOLDER COUNT")
        }
        var configuration = KeychainConfiguration()
        configuration.usesKernelKeyring = false
        let keychain = try await Keychain(
            at: URL(filePath: "\(words[1])/\(count).db"), passphrase: SecretBytes("bench"), configuration: configuration
        )
        let bench = Self(keychain: keychain, count: count)
        if words[0] == "fill" { try await bench.fill() } else { try await bench.find() }
    }

    func fill() async throws {
        try await keychain.add(
            (0..<count).map {
                KeychainAddition(.password("secret \($0)"), named: "item \($0)", attributes: Self.attributes(of: $0))
            })
    }

    /// Prints the seconds to read a value by its name, and to find an item by two attributes, of which all share one.
    func find() async throws {
        let picks: [Int] = (0..<5000).map { _ in Int.random(in: 0..<count) }
        let byName: Duration = try await ContinuousClock().measure {
            for pick in picks where try await keychain.secret(named: "item \(pick)") != SecretBytes("secret \(pick)") {
                throw Failure(description: "a value was wrong")
            }
        }
        let byQuery: Duration = try await ContinuousClock().measure {
            for pick in picks.map({ count - 1 - $0 }) {
                let query = KeychainQuery(attributes: Self.attributes(of: pick))
                guard try await keychain.items(matching: query).map(\.name) == ["item \(pick)"] else {
                    throw Failure(description: "a query found the wrong items")
                }
            }
        }
        print(byName / .seconds(picks.count), byQuery / .seconds(picks.count))
    }

    private static func attributes(of index: Int) -> [String: String] {
        ["service": "api", "account": "user \(index)"]
    }
}
