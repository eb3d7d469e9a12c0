import Foundation
import Pinlatch
import PinlatchCommandLine
import PinlatchFetch
import PinlatchSupport

/// `pinlatch pin`.
struct PinCommand {
    static let command: Command = .init(
        "pin", summary: "Print the pins of certificates, keys, requests or a server's verified chain",
        operands: .zeroOrMore("FILE|URL"),
        options: [
            .newKey, .passphraseFile, .plist, .entryHost, .authorities, .policy, .roots, .at, .resolve, .proxy, .json,
        ],
        example: "pinlatch pin server.pem --new-key spare.key --plist --host api.example.com"
    ) { try await PinCommand(arguments: $0, console: $1).run() }

    /// A file, or else a server.
    private struct Source {
        let text: String
        let server: URLArgument?
    }

    /// The keys of one source.
    private struct Listing {
        let source: String
        let keys: [ListedKey]
        /// Those that come along only as issuers in a chain.
        var issuers: Set<SPKIHash> = []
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

        var found = try await read(sources)
        // Last, so that a failure leaves no key whose pin was never shown.
        if let newKey {
            found.append(Listing(source: newKey.path, keys: [try ListedKey.generate(writingTo: newKey.url)]))
        }

        if let host {
            printEntry(for: host, of: found)
        } else if arguments.has(.json) {
            let keys: [JSON] = found.flatMap { listing in listing.keys.map { $0.json(source: listing.source) } }
            console.output.line(try JSON.object(["keys": .array(keys)]).text())
        } else {
            console.output.line(found.flatMap(\.keys).map(\.description).joined(separator: "\n"))
        }
        return .success
    }

    private func read(_ sources: [Source]) async throws -> [Listing] {
        let passphrase: String? = try arguments.value(.passphraseFile, Self.firstLine)
        let policy: TransportPolicy = try arguments.policy(warningOn: console)
        let configuration: ClientConfiguration = try arguments.clientConfiguration(reportingOn: console)
        var found: [Listing] = []
        for source in sources {
            if let server = source.server {
                let probe = try ServerProbe(policy: policy, configuration: configuration)
                let keys = try await probe.chain(of: server.url).certificates.map(ListedKey.init)
                found.append(Listing(source: source.text, keys: keys, issuers: Self.keysAfterFirst(of: keys)))
            } else {
                if arguments.has(.roots) || arguments.has(.policy), sources.allSatisfy({ $0.server == nil }) {
                    throw CommandFailure("--roots and --policy apply to a URL; `pinlatch verify` judges a file")
                }
                found.append(try Self.listing(ofFile: source.text, passphrase: passphrase))
            }
        }
        return found
    }

    private static func listing(ofFile path: String, passphrase: String?) throws -> Listing {
        let url = try URL.file(path)
        let contents: Data
        let keys: [ListedKey]
        do { contents = try Data(readingFile: url) } catch { throw CommandFailure(error.description) }
        do { keys = try ListedKey.all(in: contents, passphrase: passphrase) } catch {
            throw CommandFailure("\(url.path.printable): \(error)")
        }
        let certified = keys.filter { $0.container == .certificate }
        guard certified.count > 1 else { return Listing(source: path, keys: keys) }
        // Some forms give a key but no issuer. A chain starts with the server's own.
        guard let certificates = try? X509Certificate.all(in: contents) else {
            return Listing(source: path, keys: keys, issuers: keysAfterFirst(of: certified))
        }
        let ends = certificates.withoutIssuers.map(\.keyHash)
        return Listing(source: path, keys: keys, issuers: Set(certified.map(\.hash)).subtracting(ends))
    }

    private static func keysAfterFirst(of chain: [ListedKey]) -> Set<SPKIHash> {
        Set(chain.map(\.hash)).subtracting(chain.prefix(1).map(\.hash))
    }

    private static func firstLine(ofFile path: String) throws -> String {
        var line = try Data(readingFile: .file(path), limit: 64 << 10).prefix { $0 != 0x0A }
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
            if arguments.has(.authorities) {
                throw CommandFailure("\(Option.authorities) adds to the entry of \(Option.plist); give both")
            }
            return nil
        }
        if arguments.has(.json) { throw CommandFailure("give \(Option.plist) or \(Option.json), not both") }
        let hosts = Set<HostName>(servers.map(\.host))
        guard let host = named ?? (hosts.count == 1 ? hosts.first : nil) else {
            throw CommandFailure("\(Option.plist) needs \(Option.entryHost) HOST to name its entry")
        }
        return host
    }

    private func printEntry(for host: HostName, of listings: [Listing]) {
        let wantsIssuers = arguments.has(.authorities)
        let groups = listings.map { listing in
            listing.keys.filter { wantsIssuers || !listing.issuers.contains($0.hash) }
        }
        var seen: Set<SPKIHash> = []
        let fresh: [[ListedKey]] = groups.map { $0.filter { seen.insert($0.hash).inserted } }
        let pins: [String] = fresh.joined().map { "    <string>\($0.hash)</string> \(Self.comment($0.label))" }
        let head: [String] = [
            "<!-- In Pinlatch > Domains -->", "<key>\(host)</key>", "<dict>", "  <key>Pins</key>", "  <array>",
        ]
        console.output.line((head + pins + ["  </array>", "</dict>"]).joined(separator: "\n"))

        let issuers = Set(listings.flatMap(\.issuers))
        if wantsIssuers, !issuers.isEmpty {
            console.note("warning: any one pin is enough, so a CA's pin admits all that it issues")
        } else if !issuers.isSubset(of: seen) {
            console.note("the keys of the chain's CAs are left out; \(Option.authorities) pins them too")
        }
        if seen.subtracting(issuers).count <= 1 {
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
    fileprivate static let newKey: Option = .init(
        "--new-key", value: "FILE", help: "Make a spare P-256 key in a new file, and print its pin too")
    fileprivate static let passphraseFile: Option = .init(
        "--passphrase-file", value: "FILE", help: "Its first line opens encrypted private keys")
    fileprivate static let plist: Option = .init("--plist", help: "Print an entry for Pinlatch > Domains")
    fileprivate static let authorities = Option("--with-cas", help: "Put the keys of a chain's CAs in the entry too")
    fileprivate static let entryHost: Option = .init(
        "--host", value: "HOST", help: "The entry's host, if no URL gives it")
}
