import Foundation
import PinlatchTestSupport
import PinlatchTesting
import Testing

@Suite(.enabled(if: hasOutsideClients)) struct ClientCertificateTests {
    let authority: TestAuthority
    let scratch: ScratchFolder

    init() throws { (authority, scratch) = try (TestAuthority(), ScratchFolder()) }

    func file(_ identity: TestIdentity) throws -> String {
        try scratch.write("client.pem", identity.chainPEM + identity.key.pem).path
    }

    @Test(arguments: [TLSProtocolVersion.tls12, .tls13])
    func aRequiredCertificateIsJudgedAndAlwaysRecorded(version: TLSProtocolVersion) async throws {
        let (member, stranger) = try (authority.intermediate().issueClient(), TestAuthority().issueClient())
        let server = try TestServer(
            identity: authority.issue(for: "a.test"), versions: version...version,
            clientCertificates: .require([authority.certificate]))
        let url = try server.url(host: "a.test")
        #expect(try await curl(url, trusting: [authority.certificate]).status != 0)
        #expect(try await curl(url, trusting: [authority.certificate], ["--cert", file(stranger)]).status != 0)
        #expect(try await curl(url, trusting: [authority.certificate], ["--cert", file(member)]).output == "ok")
        try await server.waitUntilIdle()
        #expect(server.handshakeFailures.count == 2)
        #expect(server.requests.map(\.handshake?.clientChain) == [member.chain])
        #expect(server.clientCertificatesSeen == stranger.chain + member.chain)
    }

    @Test(arguments: [(ClientCertificateDemand.none, false), (.request, true)])
    func aCertificateComesOnlyWhenAskedFor(demand: ClientCertificateDemand, comes: Bool) async throws {
        let stranger = try TestAuthority().issueClient()
        let server = try TestServer(identity: authority.issue(for: "a.test"), clientCertificates: demand)
        for options in [[], ["--cert", try file(stranger)]] {
            #expect(
                try await curl(server.url(host: "a.test"), trusting: [authority.certificate], options).output == "ok")
        }
        #expect(server.handshakes.map(\.clientChain) == [[], comes ? stranger.chain : []])
    }

    @Test func anHTTPSProxyRecordsCertificatesAndChecksCredentials() async throws {
        let client = try authority.issueClient()
        let server = try TestServer(identity: authority.issue(for: "a.test"))
        let proxy = try TunnelProxy(identity: authority.issue(for: "127.0.0.1"), credentials: ("ann", "pw"))
        let roots = try scratch.write("roots.pem", authority.certificate.pem).path
        func fetch(_ options: [String]) async throws -> Program.Outcome {
            try await curl(
                server.url(host: "a.test"), trusting: [authority.certificate], proxy: proxy.url,
                ["--proxy-cacert", roots] + options)
        }
        #expect(try await fetch(["-U", "ann:wrong"]).errors.contains("407"))
        #expect(server.connectionCount == 0 && proxy.clientCertificatesSeen.isEmpty)
        #expect(try await fetch(["-U", "ann:pw", "--proxy-cert", file(client)]).output == "ok")
        #expect(proxy.clientCertificatesSeen.first == client.certificate)
    }
}
