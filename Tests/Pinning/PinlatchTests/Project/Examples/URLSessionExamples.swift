import Foundation
import PinlatchFoundation
import PinlatchURLSession

/// docs/urlsession.md. It is only compiled, since it uses the machine's roots, proxy and DNS.
private func urlSessionExamples(policy: TransportPolicy, url: URL) async throws {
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

private func enforcementExamples(policy: TransportPolicy, newPolicy: TransportPolicy, url: URL) async throws {
    let enforcement = try URLSession.enforce(policy)  // Once, at the start.
    let (data, _) = try await URLSession.shared.data(from: url)  // Unchanged code.
    try enforcement.replacePolicy(newPolicy)
    print(data)

    do {
        _ = try await URLSession.shared.data(from: url)
    } catch {
        if let refusal = Refusal(error) { print(refusal.code, refusal.host) }
    }

    var configuration = ClientConfiguration()
    configuration.onEvent = { print($0) }
    let enforced = try URLSession.enforce(policy, configuration: configuration)
    try await enforced.refreshPolicy()
}
