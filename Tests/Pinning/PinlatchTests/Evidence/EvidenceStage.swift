import Foundation
import Pinlatch
import PinlatchTestSupport
import PinlatchTesting
import Testing

let secondsInADay: TimeInterval = 86_400

/// How SCTs reach a client.
enum SCTRoute: CaseIterable {
    case certificate, tlsExtension, staple
}

/// A stage with three logs, whose servers ask for the client's certificate, so that tests see when it is given away.
struct EvidenceStage {
    let mutual: MutualStage
    let logs: [TestLog]

    init(_ version: TLSProtocolVersion) throws {
        mutual = try MutualStage(version)
        logs = [try TestLog(), try TestLog(leafIndex: 42), try TestLog()]
    }

    var stage: Stage { mutual.stage }
    var issuer: TestAuthority { stage.issuer }
    /// It has no SCTs and no staple.
    var bare: TestIdentity { stage.identity }

    func logged(by route: SCTRoute, in logs: [TestLog]? = nil) throws -> TestIdentity {
        let logs: [TestLog] = logs ?? self.logs
        return switch route {
        case .certificate: try issuer.issue(for: api, loggedIn: logs)
        case .tlsExtension: try bare.sendingSCTs(from: logs)
        case .staple:
            try bare.stapling(
                issuer.staple(for: bare.certificate, scts: logs.map { try $0.sct(for: bare.certificate) }))
        }
    }

    func stapled(_ status: TestCertificateStatus = .good, days: Double = 3) throws -> TestIdentity {
        try bare.stapling(
            issuer.staple(for: bare.certificate, status: status, nextUpdate: Date() + days * secondsInADay))
    }

    func policy(
        _ domain: DomainPolicy = DomainPolicy(requiresCertificateTransparency: true), whenStale: StaleLogList = .enforce
    ) throws -> TransportPolicy {
        try TransportPolicy(
            domains: [api: domain],
            certificateTransparency: domain.requiresCertificateTransparency
                ? CertificateTransparency(logList: TestLogList(logs).list, whenStale: whenStale) : nil)
    }

    func expectPasses(_ identity: TestIdentity, _ policy: TransportPolicy, at place: SourceLocation = #_sourceLocation)
        async throws
    {
        let server: TestServer = try mutual.server(as: identity)
        try await mutual.client(policy).expectReaches(server, sourceLocation: place)
        #expect(server.clientCertificatesSeen.first == mutual.device.certificate, sourceLocation: place)
    }

    /// Asserts the code and a part of the reason, and that the server got no request byte and no certificate.
    func expectRefuses(
        _ identity: TestIdentity, _ policy: TransportPolicy, _ code: Refusal.Code, saying words: String,
        at place: SourceLocation = #_sourceLocation
    ) async throws {
        let server: TestServer = try mutual.server(as: identity)
        let refusal: Refusal = try await mutual.client(policy).expectRefuses(server, code, sourceLocation: place)
        #expect(refusal.description.contains(words), "\(refusal)", sourceLocation: place)
        #expect(server.clientCertificatesSeen.isEmpty, sourceLocation: place)
        #expect(server.handshakes.isEmpty, sourceLocation: place)
    }
}
