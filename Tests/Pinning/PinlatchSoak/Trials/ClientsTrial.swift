import Foundation
import Pinlatch
import PinlatchTesting

/// Makes and drops clients. Of each twenty, one is answered, one is refused, and one leaves a stream unread.
struct ClientsTrial {
    private static let batchSize: Int = 100

    let count: Int
    let watchdog: Watchdog

    func run() async throws {
        let site = try Site()
        try await makeClients(Self.batchSize, for: site)
        let baseline: Footprint = try await .atRest()
        say("clients: before: \(baseline)")
        for first in stride(from: 0, to: count, by: Self.batchSize) {
            try await makeClients(min(Self.batchSize, count - first), for: site)
            watchdog.noteProgress()
        }
        // Each of Dispatch's workers keeps up to 1,024 spare work items.
        let allowance: Int = 100_000 + 82_000 * ProcessInfo.processInfo.activeProcessorCount
        say("clients passed: after \(count): \(try await baseline.waitForReturn(heapAllowance: allowance))")
    }

    private func makeClients(_ count: Int, for site: Site) async throws {
        let honest = try TestServer(identity: site.identity, allowsHTTP2: true, address: site.address) {
            $0.path == "/long" ? .generated(byteCount: 1 << 30) : .ok
        }
        let rogue = try TestServer(identity: site.issuer.issue(for: Site.host), address: site.address)
        for index in 0..<count {
            let client: PinnedClient = try site.client()
            switch index % 20 {
            case 0:
                try require(try await client.get(honest.url(host: Site.host)).status == 200, "a wrong status")
            case 1:
                do {
                    _ = try await client.get(rogue.url(host: Site.host))
                    throw SoakFailure("a rogue server answered")
                } catch let refusal as Refusal where refusal.code == .pinMismatch {}
            case 2:
                _ = try await client.stream(PinnedRequest(honest.url(host: Site.host, path: "/long")))
            default:
                break
            }
        }
        // The servers still run, so it is the dropped clients that must close the connections.
        try await honest.waitUntilIdle()
        try await rogue.waitUntilIdle()
    }
}
