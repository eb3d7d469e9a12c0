import Foundation
import PinlatchURLSession

/// README.md. It is only compiled, since it uses the machine's roots, proxy and DNS.
private func readmeExample(url: URL, token: String) async throws {
    let policy = try TransportPolicy(contentsOf: URL(filePath: "Info.plist"))
    try URLSession.enforce(policy)  // Without this line, a proxy with a trusted CA reads the token.

    var request = URLRequest(url: url)
    request.setValue("Bearer \(token)", forHTTPHeaderField: "Authorization")
    let (data, _) = try await URLSession.shared.data(for: request)
    print(data)

    let client = try PinnedClient(policy: policy)
    do {
        let response = try await client.get(url, headers: ["Authorization": "Bearer \(token)"])
        print(response.status, String(decoding: response.body, as: UTF8.self))
    } catch let refusal as Refusal {
        print(refusal)  // The cause, the keys seen, the keys pinned and the next step. The token was not sent.
    }
}
