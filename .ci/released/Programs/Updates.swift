// The programs of docs/updates.md.

import Foundation
import Pinlatch

func program1(url: URL, policy: TransportPolicy, stateFolder: URL, response: inout PinnedResponse) async throws {
    var configuration = ClientConfiguration()
    configuration.updates.stateFolder = stateFolder
    let client = try PinnedClient(policy: policy, configuration: configuration)

    do {
        response = try await client.get(url)
    } catch is Refusal {
        try await client.refreshPolicy()
        response = try await client.get(url)
    }
}
