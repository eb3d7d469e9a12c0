import Foundation
import PinlatchTestSupport
import PinlatchTesting
import Testing

/// A folder with a CA, a chain and policies, in which the built `pinlatch` runs.
struct Bench {
    static let host: String = "api.example.test"
    /// The test runner is built into the same folder.
    static let binary: URL = .init(filePath: "/proc/self/exe").resolvingSymlinksInPath().deletingLastPathComponent()
        .appending(path: "pinlatch")

    let folder: ScratchFolder
    let authority: TestAuthority
    let identity: TestIdentity

    init() throws {
        folder = try ScratchFolder()
        authority = try TestAuthority()
        identity = try authority.issue(for: Self.host)
        try folder.write("roots.pem", authority.certificate.pem)
        try folder.write("chain.pem", identity.chainPEM)
        try writePolicy("right.plist", entry: Self.pins(identity.key.hash, TestKey().hash))
        try writePolicy("wrong.plist", entry: Self.pins(TestKey().hash, TestKey().hash))
    }

    static func pins(_ hashes: SPKIHash...) -> String {
        "<key>Pins</key><array>\(hashes.map { "<string>\($0)</string>" }.joined())</array>"
    }

    static func dictionary(_ key: String, _ contents: String) -> String { "<key>\(key)</key><dict>\(contents)</dict>" }

    func writePolicy(_ name: String, entry: String) throws {
        try writePolicy(name, own: Self.dictionary("Domains", Self.dictionary(Self.host, entry)))
    }

    func writePolicy(_ name: String, own: String, beside others: String = "") throws {
        try folder.write(
            name, "<plist version=\"1.0\"><dict>\(Self.dictionary("Pinlatch", own))\(others)</dict></plist>")
    }

    func contents(of name: String) throws -> Data { try Data(contentsOf: folder.url.appending(path: name)) }

    func run(_ arguments: [String], input: Data = Data(), environment: [String: String?] = [:]) async throws
        -> Program.Outcome
    {
        try await Program.at(Self.binary).run(arguments, input: input, environment: environment, in: folder.url)
    }

    /// Runs a shell command in which `pinlatch` is on the path.
    func shell(_ command: String) async throws -> Program.Outcome {
        try await Program.named("sh").run(
            ["-c", "PATH=\"$0:$PATH\"; " + command, Self.binary.deletingLastPathComponent().path], in: folder.url)
    }

    func url(_ server: TestServer, _ path: String = "/") -> String { "https://\(Self.host):\(server.port)\(path)" }

    func route(to server: TestServer) -> [String] { ["--resolve", "\(Self.host):\(server.port):\(server.address)"] }

    func fetch(_ server: TestServer, _ arguments: [String] = [], path: String = "/", input: Data = Data()) async throws
        -> Program.Outcome
    {
        try await run(
            ["fetch", url(server, path), "--roots", "roots.pem"] + route(to: server) + arguments, input: input)
    }
}

extension Program.Outcome {
    func json<Value: Decodable>(_ type: Value.Type) throws -> Value { try JSONDecoder().decode(type, from: outputData) }
}
