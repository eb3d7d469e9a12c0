import Foundation
import Pinlatch
import PinlatchTesting

/// A host name, its CA, and clients that pin it.
struct Site: Sendable {
    static let host: String = "api.example.com"

    /// A loopback address of this process's own: while a server is down, no other program's can take its place.
    let address: String
    let root: TestAuthority
    let issuer: TestAuthority
    let identity: TestIdentity

    init() throws {
        let process: Int32 = getpid()
        address = "127.\(64 + (process >> 16) & 63).\((process >> 8) & 255).\(process & 255)"
        root = try TestAuthority(name: "Soak Root")
        issuer = try root.intermediate(name: "Soak Issuer")
        identity = try issuer.issue(for: Self.host)
    }

    static func policy(pinning keys: [SPKIHash]) throws -> TransportPolicy {
        try TransportPolicy(domains: [host: DomainPolicy(pins: keys.map { Pin(key: $0) })])
    }

    static func configuration(roots: TrustRoots, address: String) throws -> ClientConfiguration {
        var configuration = ClientConfiguration()
        // The trials cover streams on HTTP/2 too, which a server can insist on.
        configuration.streamsPreferHTTP1 = false
        configuration.roots = roots
        configuration.proxy = .direct
        configuration.addressOverrides = [try AddressOverride(host: host, address: address)]
        // Longer than the watchdog waits, so that a time-out can't hide a call that is stuck.
        configuration.timeouts = TimeLimits(connect: .seconds(600), idle: .seconds(600))
        configuration.maximumConnectionsPerHost = 8
        return configuration
    }

    func client() throws -> PinnedClient {
        try PinnedClient(
            policy: Self.policy(pinning: [identity.key.hash]),
            configuration: Self.configuration(roots: TrustRoots([root.certificate]), address: address))
    }
}
