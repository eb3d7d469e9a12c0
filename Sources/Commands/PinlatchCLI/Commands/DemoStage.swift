import Foundation
import Pinlatch
import PinlatchCommandLine
import PinlatchTesting

/// Makes the demo's requests, prints what came of them, and throws at the first surprise.
struct DemoStage {
    let output: ConsoleStream
    /// Stands for a public CA.
    let authority: TestAuthority
    let token: String = "demo-" + UUID().uuidString.prefix(8).lowercased()

    init(output: ConsoleStream) throws {
        self.output = output
        authority = try TestAuthority(name: "Demo Root CA")
        output.line("Each server and proxy below runs on loopback, with keys made for this run.")
    }

    func heading(_ text: String) { output.line("\n" + output.styled(text, .heading)) }

    func say(_ text: String) { output.line("   " + text) }

    func quote(_ text: String) {
        for line in text.printableLines.split(separator: "\n") { output.line("     | " + line) }
    }

    func observe(_ claim: String, holds: Bool, style: ConsoleStream.Style? = nil) throws {
        guard holds else { throw CommandFailure("the demo did not go as expected at: \(claim)", status: .refused) }
        output.line("     " + (style.map { output.styled(claim, $0) } ?? claim))
    }

    /// Sends the token on a new connection. `expected` is the refusal that should come, or nil if none should.
    func request(
        _ host: String, on server: TestServer, under policy: TransportPolicy,
        at now: Date = Date(), expecting expected: Refusal.Code?
    ) async throws {
        var configuration = ClientConfiguration()
        configuration.roots = TrustRoots([authority.certificate])
        configuration.proxy = .direct
        configuration.addressOverrides = [try AddressOverride(host: host, address: server.address)]
        configuration.now = { now }
        let url: URL = try server.url(host: host, path: "/account")
        let before: Int = server.receivedByteCount
        say("GET \(url.absoluteString)")

        var status: Int = 0
        var refusal: Refusal?
        do {
            status = try await PinnedClient(policy: policy, configuration: configuration)
                .get(url, headers: ["Authorization": "Bearer \(token)"]).status
        } catch let error as Refusal {
            refusal = error
        }
        // The client is gone, so the records are complete once its connections have closed.
        try await server.waitUntilIdle()
        let received: Int = server.receivedByteCount - before

        if let refusal {
            try observe(
                "refused (\(refusal.code)); the server received \(received) bytes of the request",
                holds: refusal.code == expected && received == 0, style: .warning)
        } else {
            let channel: String = server.requests.last?.handshake.map { "TLS \($0.version)" } ?? "http"
            try observe(
                "status \(status); the server received \(received) bytes over \(channel)",
                holds: expected == nil && status == 200 && received > 0, style: .good)
        }
    }
}
