// The programs of docs/reports.md.

import Foundation
import Pinlatch

func program1(url: URL, policy: TransportPolicy) async throws {
    var configuration = ClientConfiguration()
    configuration.onEvent = { event in
        if event.kind != .accepted { print(event) }
    }
    let client = try PinnedClient(policy: policy, configuration: configuration)
    _ = try? await client.get(url)

    // Before the process exits:
    let isDrained = await client.waitForReports(timeLimit: .seconds(2))
    if !isDrained { print("some reports are still on their way") }
}
