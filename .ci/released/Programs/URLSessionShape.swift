// The programs of docs/urlsession.md.

import Foundation
import PinlatchFoundation

func program1(url: URL, policy: TransportPolicy) async throws {
    let session = try PinnedClient(policy: policy)  // was URLSession.shared

    var request = URLRequest(url: url)
    request.setValue("application/json", forHTTPHeaderField: "Accept")
    let (data, response) = try await session.data(for: request)
    if let http = response as? HTTPURLResponse { print(http.statusCode, data.count) }

    let (bytes, _) = try await session.bytes(from: url)
    for try await line in bytes.lines { print(line) }

    try await session.download(url, to: URL(filePath: "catalogue.json"))

    do {
        _ = try await session.data(from: url)
    } catch let refusal as Refusal {
        print(refusal)  // The policy forbade it. Trying again won't help.
    } catch let error as URLError where error.code == .timedOut {
        print("try again later")
    }
}
