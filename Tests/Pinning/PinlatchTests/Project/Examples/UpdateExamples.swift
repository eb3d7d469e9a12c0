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

private func get(_ url: URL, recoveringWith client: PinnedClient) async throws -> PinnedResponse {
    var response: PinnedResponse
    do {
        response = try await client.get(url)
    } catch let refusal as Refusal {
        do { try await client.refreshPolicy() } catch { throw refusal }
        response = try await client.get(url)
    }
    return response
}

@Test func theUpdatePagesRecoveryRunsAndHidesNoRefusal() async throws {
    let fleet = try Fleet()
    let (client, url) = (try fleet.client(), try fleet.server.url(host: api))
    try await expectRefusal(.pinMismatch) { try await get(url, recoveringWith: client) }
    fleet.serve(try fleet.update(serial: 2))
    #expect(try await get(url, recoveringWith: client).status == 200 && fleet.checks.count == 2)
}
