import Pinlatch
import PinlatchTestSupport
import PinlatchTesting

/// A stage with a second CA, for clients, and a device whose certificate is two steps below it.
struct MutualStage {
    let stage: Stage
    let clientRoot: TestAuthority
    let device: TestIdentity

    init(_ version: TLSProtocolVersion, key: TestKey.Algorithm = .p256) throws {
        stage = try Stage(version)
        clientRoot = try TestAuthority(name: "Device Root")
        device = try clientRoot.intermediate(name: "Device Issuer").issueClient(key: TestKey(key))
    }

    /// It requires a certificate under `clientRoot`, unless told otherwise.
    func server(
        _ demand: ClientCertificateDemand? = nil, as identity: TestIdentity? = nil,
        handler: @escaping TestServer.Handler = { _ in .ok }
    ) throws -> TestServer {
        try TestServer(
            identity: identity ?? stage.identity, versions: stage.version...stage.version,
            clientCertificates: demand ?? .require([clientRoot.certificate]), handler: handler)
    }

    /// A client that has `identity`, or else the device's, for `api`.
    func client(_ policy: TransportPolicy = TransportPolicy(), showing identity: ClientIdentity? = nil) throws
        -> PinnedClient
    {
        try stage.client(
            policy.adding(clientIdentities: [api: DomainIdentity(identity ?? ClientIdentity(reading: device))]))
    }
}
