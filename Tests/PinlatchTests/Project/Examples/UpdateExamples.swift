import Foundation
import Pinlatch
import Testing

/// docs/updates.md. It is only compiled, since it uses the machine's roots, proxy and DNS.
private func makeClient(policy: TransportPolicy, stateFolder: URL) throws -> PinnedClient {
    var configuration = ClientConfiguration()
    configuration.updates.stateFolder = stateFolder
    let client = try PinnedClient(policy: policy, configuration: configuration)
    return client
}

@Test func theUpdatePagesRecoveryRuns() async throws {
    let fleet = try Fleet()
    fleet.serve(try fleet.update(serial: 2))
    let (client, url) = (try fleet.client(), try fleet.server.url(host: api))
    var response: PinnedResponse
    do {
        response = try await client.get(url)
    } catch is Refusal {
        try await client.refreshPolicy()
        response = try await client.get(url)
    }
    #expect(response.status == 200 && fleet.checks.count == 1)
}
