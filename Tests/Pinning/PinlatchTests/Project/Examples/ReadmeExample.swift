import Foundation
import Pinlatch

/// README.md. It is only compiled, since it uses the machine's roots, proxy and DNS.
private func readmeExample(url: URL, token: String) async throws {
    let policy = try TransportPolicy(contentsOf: URL(filePath: "Info.plist"))
    let client = try PinnedClient(policy: policy)
    do {
        let response = try await client.get(url, headers: ["Authorization": "Bearer \(token)"])
        print(response.status, String(decoding: response.body, as: UTF8.self))
    } catch let refusal as Refusal {
        print(refusal)  // The cause, the keys seen, the keys pinned and the next step. The token was not sent.
    }
}
