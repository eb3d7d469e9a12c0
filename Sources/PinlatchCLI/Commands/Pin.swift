import Foundation
import Pinlatch
import PinlatchCommandLine
import PinlatchFetch
import PinlatchSupport

/// `pinlatch pin`.
struct PinCommand {
    static let command: Command = Command(
        "pin", summary: "Print the pins of certificates, keys, requests or a server's verified chain",
        operands: .zeroOrMore("FILE|URL"),
        options: [.newKey, .passphraseFile, .plist, .entryHost, .policy, .roots, .at, .resolve, .proxy, .json],
        example: "pinlatch pin server.pem --new-key spare.key --plist --host api.example.com"
    ) { try await PinCommand(arguments: $0, console: $1).run() }

    /// A file, or else a server.
    private struct Source {
        let text: String
        let server: URLArgument?
    }

    let arguments: Arguments
    let console: Console

    private func run() async throws -> ExitStatus {
        let sources: [Source] = try arguments.operands.map {
            Source(text: $0, server: $0.contains("://") ? try URLArgument($0) : nil)
        }
        let newKey: (path: String, url: URL)? = try arguments.value(.newKey) { ($0, try .file($0)) }
        guard !sources.isEmpty || newKey != nil else {
            throw CommandFailure("give at least one FILE or URL, or \(Option.newKey) FILE")
        }
        let host: HostName? = try entryHost(among: sources.compactMap(\.server))

        var found: [(source: String, keys: [ListedKey])] = try await read(sources)
        // Last, so that a failure leaves no key whose pin was never shown.
        if let newKey { found.append((newKey.path, [try ListedKey.generate(writingTo: newKey.url)])) }

        if let host {
            printEntry(for: host, of: found.map(\.keys))
        } else if arguments.has(.json) {
            let keys: [JSON] = found.flatMap { source, keys in keys.map { $0.json(source: source) } }
            console.output.line(try JSON.object(["keys": .array(keys)]).text())
        } else {
            console.output.line(found.flatMap(\.keys).map(\.description).joined(separator: "\n"))
        }
        return .success
    }

    private func read(_ sources: [Source]) async throws -> [(source: String, keys: [ListedKey])] {
        let passphrase: String? = try arguments.value(.passphraseFile, Self.firstLine)
        let policy: TransportPolicy = try arguments.policy(warningOn: console)
        let configuration: ClientConfiguration = try arguments.clientConfiguration(reportingOn: console)
        var found: [(source: String, keys: [ListedKey])] = []
        for source in sources {
            if let server = source.server {
                let probe: ServerProbe = try ServerProbe(policy: policy, configuration: configuration)
                found.append((source.text, try await probe.chain(of: server.url).certificates.map(ListedKey.init)))
            } else {
                if arguments.has(.roots) || arguments.has(.policy), sources.allSatisfy({ $0.server == nil }) {
                    throw CommandFailure("--roots and --policy apply to a URL; `pinlatch verify` judges a file")
                }
                found.append((source.text, try ListedKey.all(contentsOf: .file(source.text), passphrase: passphrase)))
            }
        }
        return found
    }

    private static func firstLine(ofFile path: String) throws -> String {
        var line: Data = try Data(readingFile: .file(path), limit: 64 << 10).prefix { $0 != 0x0A }
        if line.last == 0x0D { line = line.dropLast() }
        return try Arguments.text(line, of: "the passphrase")
    }

    /// Nil unless an entry is asked for.
    private func entryHost(among servers: [URLArgument]) throws -> HostName? {
        let named: HostName? = try arguments.value(.entryHost) { try HostName($0) }
        guard arguments.has(.plist) else {
            if named != nil {
                throw CommandFailure("\(Option.entryHost) names the entry of \(Option.plist); give both")
            }
            return nil
        }
        if arguments.has(.json) { throw CommandFailure("give \(Option.plist) or \(Option.json), not both") }
        let hosts: Set<HostName> = Set(servers.map(\.host))
        guard let host = named ?? (hosts.count == 1 ? hosts.first : nil) else {
            throw CommandFailure("\(Option.plist) needs \(Option.entryHost) HOST to name its entry")
        }
        return host
    }

    private func printEntry(for host: HostName, of groups: [[ListedKey]]) {
        var seen: Set<SPKIHash> = []
        let fresh: [[ListedKey]] = groups.map { $0.filter { seen.insert($0.hash).inserted } }
        let pins: [String] = fresh.joined().map { "    <string>\($0.hash)</string> \(Self.comment($0.label))" }
        let head: [String] = [
            "<!-- In Pinlatch > Domains -->", "<key>\(host)</key>", "<dict>", "  <key>Pins</key>", "  <array>",
        ]
        console.output.line((head + pins + ["  </array>", "</dict>"]).joined(separator: "\n"))

        let certificates: [Int] = fresh.map { $0.count { $0.container == .certificate } }
        if certificates.contains(where: { $0 > 1 }) {
            console.note(
                "warning: any one pin is enough, so a CA's pin admits all that it issues; delete those unwanted")
        }
        if seen.count <= max(1, certificates.max() ?? 0) {
            console.note("warning: the entry has no backup outside one chain; add one with \(Option.newKey) FILE")
        }
    }

    /// A subject is a stranger's text, and must not end the comment or spoil the document (XML 1.0 §2.2 and §2.5).
    private static func comment(_ text: String) -> String {
        var safe: String = ""
        for scalar in text.unicodeScalars where !scalar.properties.isNoncharacterCodePoint {
            if scalar == "-", safe.unicodeScalars.last == "-" { safe += " " }
            safe.unicodeScalars.append(scalar)
        }
        return "<!-- \(safe) -->"
    }
}

extension ListedKey {
    fileprivate func json(source: String) -> JSON {
        .object([
            "pin": .string(hash.description), "subject": .string(subject), "kind": .string(container.rawValue),
            "algorithm": .string(algorithm), "source": .string(source),
        ])
    }
}

extension Option {
    fileprivate static let newKey: Option = Option(
        "--new-key", value: "FILE", help: "Make a spare P-256 key in a new file, and print its pin too")
    fileprivate static let passphraseFile: Option = Option(
        "--passphrase-file", value: "FILE", help: "Its first line opens encrypted private keys")
    fileprivate static let plist: Option = Option("--plist", help: "Print an entry for Pinlatch > Domains")
    fileprivate static let entryHost: Option = Option(
        "--host", value: "HOST", help: "The entry's host, if no URL gives it")
}
