// The programs of README.md.

import Foundation
import Pinlatch

func program1(url: URL, token: String) async throws {
    let policy = try TransportPolicy(contentsOf: URL(filePath: "Info.plist"))
    let client = try PinnedClient(policy: policy)
    do {
        let response = try await client.get(url, headers: ["Authorization": "Bearer \(token)"])
        print(response.status, String(decoding: response.body, as: UTF8.self))
    } catch let refusal as Refusal {
        print(refusal)  // The cause, the keys seen, the keys pinned and the next step. The token was not sent.
    }
}
