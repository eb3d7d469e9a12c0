import Foundation
import PinlatchSupport
import PinlatchTestSupport
import PinlatchTesting
import Testing

struct OperatorsGuideTests {
    @Test func everyStepWorksAsWritten() async throws {
        let page = try String(
            contentsOf: Locations.package.appending(path: "docs/operators.md"), encoding: .utf8)
        #expect(!page.contains("openssl"))
        let reader = try GuideReader()
        for step in try GuideStep.all(in: page) { try await reader.follow(step) }

        // The guide ends with apps that have recovered, which they can have done only through the update.
        #expect(reader.server.identity?.key.hash == (try reader.key("d.key").hash))
        #expect(reader.server.requests.map(\.path).drop { $0 != "/policy.json" }.contains("/"))
    }
}

/// Follows the guide in a folder of its own, with loopback servers in place of the example hosts.
private struct GuideReader {
    let server: TestServer
    private let collector: TestServer
    private let bench: Bench
    private let published: Locked<Data?> = .init(nil)
    private static let address: String = "127.0.0.1"

    init() throws {
        bench = try Bench()
        let identity: TestIdentity = try bench.authority.issue(for: Self.address)
        try bench.folder.write("a.key", identity.key.pem)
        collector = try TestServer(identity: bench.authority.issue(for: Self.address))
        server = try TestServer(identity: identity) { [published] request in
            guard request.path == "/policy.json" else { return .ok }
            return published.current.map { TestResponse(body: $0) } ?? TestResponse(status: 404)
        }
    }

    func key(_ name: some StringProtocol) throws -> TestKey { try TestKey(pem: text(of: name)) }

    func follow(_ step: GuideStep) async throws {
        switch step {
        case .commands(let lines): try await run(lines)
        case .event(let event): try await play(event)
        case .policy(let policy): try bench.folder.write("Policy.plist", filled(policy))
        case .edits(let edits):
            var policy: String = try text(of: "Policy.plist")
            for edit in edits {
                let range: Range<String.Index> = try #require(policy.range(of: try filled(edit.old)), "\(edit.old)")
                policy.replaceSubrange(range, with: try filled(edit.new))
            }
            try bench.folder.write("Policy.plist", policy)
        }
    }

    /// Each line must exit with 0, unless it ends in a comment such as `# exits 1: pin-mismatch`.
    private func run(_ lines: [String]) async throws {
        var variables: [String] = ["export SSL_CERT_FILE=\"$PWD/roots.pem\""]
        for line in lines {
            let outcome: Program.Outcome = try await bench.shell((variables + [filled(line)]).joined(separator: "\n"))
            let failure: (Substring, status: Substring, code: Substring)? =
                line.firstMatch(of: #/# exits (?<status>\d): (?<code>.+)/#)?.output
            try #require("\(outcome.status)" == failure?.status ?? "0", "\(line)\n\(outcome.output)\(outcome.errors)")
            if let failure { #expect(outcome.errors.contains("refused (\(failure.code))"), "\(line)") }
            if line.starts(with: #/\w+=/#) { variables.append(line) }
        }
    }

    private func play(_ event: String) async throws {
        if let name = event.wholeMatch(of: #/the CA certifies (\w+)\.key/#)?.1 {
            try bench.folder.write(
                "\(name).pem", bench.authority.issue(for: Self.address, key: key("\(name).key")).chainPEM)
        } else if let name = event.wholeMatch(of: #/the server deploys (\w+)\.key/#)?.1 {
            let leaf: X509Certificate = try #require(
                try X509Certificate.all(in: bench.contents(of: "\(name).pem")).first)
            try server.replaceIdentity(TestIdentity(certificate: leaf, key: key("\(name).key")))
        } else if let name = event.wholeMatch(of: #/the server publishes (\S+)/#)?.1 {
            let contents: Data = try bench.contents(of: String(name))
            published.withLock { $0 = contents }
        } else {
            try #require(event == "a report arrives")
            let reports: [ReceivedRequest] = try await collector.waitForRequests(1)
            #expect(reports.map(\.path) == ["/pins"] && reports.allSatisfy { $0.text.contains("pin-mismatch") })
        }
    }

    private func filled(_ template: String) throws -> String {
        let result: String =
            try template
            .replacing("https://api.example.com", with: "https://\(Self.address):\(server.port)")
            .replacing("https://reports.example.com", with: "https://\(Self.address):\(collector.port)")
            .replacing("api.example.com", with: Self.address)
            .replacing("DATE-IN-90-DAYS", with: Date(timeIntervalSinceNow: 90 * 86_400).timestamp)
            .replacing(#/PIN-OF-([\w.]+)/#) { try key($0.1).hash.description }
            .replacing(#/CONTENTS-OF-([\w.]+)/#) { try text(of: $0.1).trimmingCharacters(in: .newlines) }
        // An edit to the guide must not send this test off loopback.
        try #require(result.matches(of: #/://([^:/]*)/#).allSatisfy { $0.1 == Self.address }, "\(result)")
        return result
    }

    private func text(of name: some StringProtocol) throws -> String {
        String(decoding: try bench.contents(of: String(name)), as: UTF8.self)
    }
}
