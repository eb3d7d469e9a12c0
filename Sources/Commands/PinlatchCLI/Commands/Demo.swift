import Foundation
import Pinlatch
import PinlatchCommandLine
import PinlatchSupport
import PinlatchTesting

/// `pinlatch demo`.
struct Demo {
    static let command: Command = .init(
        "demo",
        summary: "Show interception, pinning, a key rollover and an exception, with real handshakes on loopback",
        example: "pinlatch demo"
    ) { try await Demo(stage: DemoStage(output: $1.output)).run() }

    static let api: String = "api.example.test"
    private static let legacy: String = "legacy.example.test"

    let stage: DemoStage

    private func run() async throws -> ExitStatus {
        try await interception()
        try await rollover()
        try await exception()
        stage.output.line("\nEvery step turned out as expected.")
        return .success
    }

    private func rollover() async throws {
        let old: TestIdentity = try stage.authority.issue(for: Self.api)
        let new: TestIdentity = try stage.authority.issue(for: Self.api)
        let end = Date(timeIntervalSinceNow: 60 * 86_400)
        let pins: [Pin] = [Pin(key: old.key.hash, window: ValidityWindow(notAfter: end)), Pin(key: new.key.hash)]
        let policy = try TransportPolicy(domains: [Self.api: DomainPolicy(pins: pins)])
        let server = try TestServer(identity: old)

        stage.heading("3. A key rollover: one policy pins the old key until \(end.timestamp), and the new key")
        stage.say("The server has the old key, \(old.key.hash):")
        try await stage.request(Self.api, on: server, under: policy, expecting: nil)
        stage.say("It changes to the new key, \(new.key.hash):")
        try server.replaceIdentity(new)
        try await stage.request(Self.api, on: server, under: policy, expecting: nil)
        stage.say("With the client's clock past the old pin's end, the new key still works:")
        try await stage.request(Self.api, on: server, under: policy, at: end + 1, expecting: nil)
        stage.say("A server that has the old key then does not:")
        try server.replaceIdentity(old)
        try await stage.request(Self.api, on: server, under: policy, at: end + 1, expecting: .pinMismatch)
    }

    private func exception() async throws {
        let old = try TestServer(
            identity: stage.authority.issue(for: Self.legacy, Self.api), versions: .tls10 ... .tls10)
        let plain = try TestServer(identity: nil)

        stage.heading("4. A TLS 1.0 server and an http server, under the default rules")
        try await stage.request(Self.legacy, on: old, under: TransportPolicy(), expecting: .tlsVersion)
        try await stage.request(Self.legacy, on: plain, under: TransportPolicy(), expecting: .cleartext)

        stage.heading("5. The same servers, with an exception for \(Self.legacy)")
        let exception = DomainException(allowsInsecureHTTPLoads: true, minimumTLS: .tls10)
        let policy = try TransportPolicy(
            appTransportSecurity: AppTransportSecurity(exceptions: [Self.legacy: exception]))
        try await stage.request(Self.legacy, on: old, under: policy, expecting: nil)
        try await stage.request(Self.legacy, on: plain, under: policy, expecting: nil)
        stage.say("Any other domain keeps the defaults:")
        try await stage.request(Self.api, on: old, under: policy, expecting: .tlsVersion)
        try await stage.request(Self.api, on: plain, under: policy, expecting: .cleartext)
    }
}
