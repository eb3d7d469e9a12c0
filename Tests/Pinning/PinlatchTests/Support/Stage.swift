import Foundation
import Pinlatch
import PinlatchSupport
import PinlatchTesting
import Testing

let api: String = "api.example.com"
let other: String = "other.example.net"
let bothVersions: [TLSProtocolVersion] = [.tls12, .tls13]

/// A root that clients trust, an intermediate under it, a clock that tests can move, and a record of events.
struct Stage: Sendable {
    let root: TestAuthority
    let issuer: TestAuthority
    /// Valid for `api` and `other`.
    let identity: TestIdentity
    let version: TLSProtocolVersion
    private let offset: Locked<TimeInterval> = .init(0)
    private let recorded: Locked<[TrustEvent]> = .init([])

    init(_ version: TLSProtocolVersion = .tls13) throws {
        root = try TestAuthority(name: "Honest Root")
        issuer = try root.intermediate(name: "Honest Issuer")
        identity = try issuer.issue(for: api, other, "127.0.0.1")
        self.version = version
    }

    var events: [TrustEvent] { recorded.current }
    var pin: Pin { Pin(key: identity.key.hash) }

    func advanceClock(by seconds: TimeInterval) { offset.withLock { $0 += seconds } }

    func server(_ identity: TestIdentity? = nil, handler: @escaping TestServer.Handler = { _ in .ok }) throws
        -> TestServer
    {
        try TestServer(identity: identity ?? self.identity, versions: version...version, handler: handler)
    }

    /// A client that trusts the root and `trusting`, and finds `api`, `other` and `hosts` on loopback.
    func client(
        _ policy: TransportPolicy = TransportPolicy(), trusting: [X509Certificate] = [], hosts: [String] = [],
        configure: (inout ClientConfiguration) -> Void = { _ in }
    ) throws -> PinnedClient {
        var configuration = ClientConfiguration()
        configuration.roots = TrustRoots([root.certificate] + trusting)
        configuration.proxy = .direct
        configuration.addressOverrides = try ([api, other] + hosts).map {
            try AddressOverride(host: $0, address: "127.0.0.1")
        }
        configuration.now = { [offset] in Date() + offset.current }
        configuration.onEvent = { [recorded] event in recorded.withLock { $0.append(event) } }
        configuration.updates.storesUpdates = false
        // Otherwise no test would reach a stream on HTTP/2, which a server can insist on.
        configuration.streamsPreferHTTP1 = false
        configure(&configuration)
        return try PinnedClient(policy: policy, configuration: configuration)
    }
}

extension TransportPolicy {
    static func pinning(_ pins: Pin..., reportOnly: Bool = false, expiry: PinExpiry = .refuse) throws -> Self {
        try Self(domains: [api: DomainPolicy(pins: pins, whenPinsExpire: expiry, isReportOnly: reportOnly)])
    }

    static func anchoring(_ certificates: X509Certificate...) throws -> Self {
        try Self(domains: [api: DomainPolicy(anchors: certificates.map { Anchor($0) })])
    }

    static func excepting(_ exception: DomainException, for host: String = api) throws -> Self {
        try Self(appTransportSecurity: AppTransportSecurity(exceptions: [host: exception]))
    }
}

extension Pin {
    /// A pin that matches nothing.
    static func stranger() throws -> Pin { Pin(key: try TestKey().hash) }
}
