import Foundation
import Pinlatch
import PinlatchTesting
import Testing

@Suite struct ReportContentTests {
    private let stage: Stage
    private let collector: TestServer

    init() throws {
        stage = try Stage()
        collector = try stage.server()
    }

    @Test(arguments: [true, false])
    func aPinFailureIsReportedInTrustKitsForm(isEnforced: Bool) async throws {
        let (server, pin) = (try stage.server(), try Pin.stranger())
        let entry = DomainPolicy(
            pins: [pin], includesSubdomains: true, isReportOnly: !isEnforced, reportURLs: [try collector.reportURL()])
        let now = Date()
        let client = try stage.client(TransportPolicy(domains: ["example.com": entry])) { $0.now = { now } }
        if isEnforced {
            try await client.expectRefuses(server, .pinMismatch)
        } else {
            try await client.expectReaches(server)
        }

        let report = try #require(try await collector.reports(from: client).first)
        #expect(report.date == now.formatted(.iso8601) && report.date.count == 20 && report.date.hasSuffix("Z"))
        #expect(report.hostname == api && report.port == server.port)
        #expect(report.notedHostname == "example.com" && report.includesSubdomains)
        #expect(report.served.map { $0 + "\n" } == stage.identity.chain.map(\.pem))
        #expect(report.validated.map { $0 + "\n" } == (stage.identity.chain + [stage.root.certificate]).map(\.pem))
        #expect(report.knownPins == ["pin-sha256=\"\(pin.keyHash.base64)\""])
        #expect(report.isEnforced == isEnforced && report.result == 1 && report.code == "pin-mismatch")

        #expect(collector.requests.map { "\($0.method) \($0.target)" } == ["POST /report"])
        let request = try #require(collector.requests.first)
        #expect(request.header("Content-Type") == "application/json")
        let fields = try #require(JSONSerialization.jsonObject(with: request.body) as? [String: Any])
        #expect(Set(fields.keys) == Set(CollectedReport.CodingKeys.allCases.map(\.rawValue)))
    }

    @Test(arguments: [Refusal.Code.untrustedChain, .hostMismatch, .revoked, .transparency])
    func theOtherFailuresAreBadChains(code: Refusal.Code) async throws {
        let anchor = code == .untrustedChain ? try TestAuthority(name: "Private") : stage.root
        let identity = try stage.issuer.issue(for: code == .hostMismatch ? other : api)
        let entry = DomainPolicy(
            anchors: [Anchor(anchor.certificate)], requiresCertificateTransparency: code == .transparency,
            reportURLs: [try collector.reportURL()])
        let policy = try TransportPolicy(
            domains: [api: entry], blockedKeys: code == .revoked ? [identity.key.hash] : [],
            certificateTransparency: CertificateTransparency(logList: TestLogList([TestLog(), TestLog()]).list))
        let client = try stage.client(policy)
        try await client.expectRefuses(stage.server(identity), code)

        let report = try #require(try await collector.reports(from: client).first)
        #expect(report.code == code.rawValue && report.result == 2 && report.isEnforced)
        #expect(report.notedHostname == api && !report.includesSubdomains)
        #expect(report.knownPins == ["pin-sha256=\"\(anchor.key.hash.base64)\""])
        #expect(report.validated.first.map { $0 + "\n" } == identity.certificate.pem)
    }

    @Test func passesAndRefusalsWithNoChainAreNotReported() async throws {
        let server = try stage.server()
        let entry = DomainPolicy(pins: [stage.pin], reportURLs: [try collector.reportURL()])
        let client = try stage.client(TransportPolicy(domains: [api: entry]))
        try await client.expectReaches(server)
        try await expectRefusal(.cleartext) { try await client.get(url("http://\(api):\(server.port)/")) }
        try await client.expectRefuses(stage.server(stage.issuer.issue(for: api)), as: other, .hostMismatch)
        #expect(try await collector.reports(from: client).isEmpty)
        try await client.expectRefuses(stage.server(stage.issuer.issue(for: api)), .pinMismatch)
        #expect(try await collector.reports(from: client).count == 1)
    }

    @Test func aHugeChainAndAHugePinListAreCut() async throws {
        let names = (0..<1200).map { "DNS:host-number-\($0).example.com" } + ["DNS:\(api)"]
        let identity = try stage.issuer.issue(for: api) {
            $0.extensions["subjectAltName"] = names.joined(separator: ",")
        }
        let entry = DomainPolicy(
            pins: try (0..<120).map { _ in try .stranger() }, reportURLs: [try collector.reportURL()])
        let client = try stage.client(TransportPolicy(domains: [api: entry]))
        try await client.expectRefuses(stage.server(identity), .pinMismatch)
        let report = try #require(try await collector.reports(from: client).first)
        #expect(identity.certificate.pem.utf8.count > 32 << 10)
        #expect(report.knownPins.count == 100 && report.served.isEmpty && report.hostname == api)
    }

    @Test func anInterceptorReadsTheReportAndNothingOfTheApps() async throws {
        let mutual = try MutualStage(.tls13)
        let stage = mutual.stage
        let server = try mutual.server(.request) { _ in
            TestResponse(headers: ["Set-Cookie": "session=s3cret-cookie"])
        }
        let proxy = try RogueProxy(
            upstreamRoots: [stage.root.certificate], resolve: ["\(api):\(server.port)": "127.0.0.1"])
        let client = try stage.client(trusting: [proxy.authority.certificate]) {
            $0.proxy = .server(proxy.url)
            $0.keepsCookies = true
            $0.middleware = [Signing()]
        }
        let address = try server.url(host: api, path: "/s3cret-path?s3cret-query")
        for _ in 0..<2 { _ = try await client.post(address, body: Data("s3cret-body".utf8)) }
        let unpinned = proxy.capturedRequests
        for part in ["path", "query", "body", "token", "cookie"] { #expect(unpinned.contains("s3cret-\(part)")) }

        try client.replacePolicy(.failing(reportingTo: server.reportURL(host: api)))
        try await expectRefusal(.pinMismatch) { try await client.post(address, body: Data("s3cret-body".utf8)) }
        #expect(await client.waitForReports(timeLimit: .seconds(60)))
        let pinned = proxy.capturedRequests.replacingOccurrences(of: unpinned, with: "")
        #expect(pinned.contains("POST /report") && pinned.contains("\"pin-mismatch\""))
        #expect(!pinned.contains("s3cret"))
    }

    @Test func aCollectorOnThePinnedHostGetsTheReportAndNoClientCertificate() async throws {
        let mutual = try MutualStage(.tls13)
        let server = try mutual.server(.request)
        let client = try mutual.client(.failing(reportingTo: server.reportURL(host: api)))
        try await expectRefusal(.pinMismatch) { try await client.get(server.url(host: api)) }
        #expect(try await server.reports(from: client).map(\.code) == ["pin-mismatch"])
        #expect(server.clientCertificatesSeen.isEmpty)
        // The report's connection is open, and must be of no use to a request.
        try await expectRefusal(.pinMismatch) { try await client.get(server.url(host: api)) }

        try await mutual.client().expectReaches(server)
        #expect(server.clientCertificatesSeen.first == mutual.device.certificate)
    }

    @Test func aCollectorMayChainToItsOwnAnchors() async throws {
        let authority = try TestAuthority(name: "Private")
        let server = try stage.server(authority.issue(for: api))
        let entry = DomainPolicy(
            pins: [try .stranger()], anchors: [Anchor(authority.certificate)],
            reportURLs: [try server.reportURL(host: api)])
        let client = try stage.client(TransportPolicy(domains: [api: entry]))
        try await expectRefusal(.pinMismatch) { try await client.get(server.url(host: api)) }
        #expect(try await server.reports(from: client).count == 1)
    }
}

private struct Signing: PinnedMiddleware {
    func handle(_ request: PinnedRequest, next: Next) async throws -> StreamedResponse {
        var request = request
        request.headers["Authorization"] = "Bearer s3cret-token"
        return try await next(request)
    }
}
