import PinlatchTesting
import PinlatchURLSession

// URLSession brings all of Foundation into a static app.
guard try HostName("bücher.test").description == "xn--bcher-kva.test" else { exit(1) }

let authority = try TestAuthority()
let identity: TestIdentity = try authority.issue(for: "127.0.0.1")
let honest = try TestServer(identity: identity)
let rogue = try TestServer(identity: authority.issue(for: "127.0.0.1"))
var configuration = ClientConfiguration()
configuration.roots = TrustRoots([authority.certificate])

do {
    let policy = try TransportPolicy(domains: ["127.0.0.1": DomainPolicy(pins: [Pin(key: identity.key.hash)])])
    try URLSession.enforce(policy, configuration: configuration, printsRefusals: false)
    _ = try await URLSession.shared.data(from: honest.url())
    _ = try await URLSession.shared.data(from: rogue.url())
} catch {
    print(Refusal(error)?.code.rawValue ?? "\(error)")
}
print("requests: \(honest.requests.count) and \(rogue.requests.count)")
