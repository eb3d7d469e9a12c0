import Foundation
import PinlatchTestSupport
import PinlatchTesting
import PinlatchTrust
import Testing

/// Lists and responses that our own kit didn't make.
struct OutsideRevocationTests {
    private struct LimboCase: Decodable {
        let id: String
        let expectedResult: String
        let host: String?
        let validationTime: String?
        let peerCertificate: String
        let trustedCerts: [String]
        let crls: [String]?
    }

    @Test(.enabled(if: Locations.usesCorpora)) func judgesTheCRLCasesOfLimbo() throws {
        let decoder = JSONDecoder()
        decoder.keyDecodingStrategy = .convertFromSnakeCase
        let file = try Data(contentsOf: Locations.corpora.appending(path: "x509-limbo/cases.json"))
        var outcomes: [String: String] = [:]
        var disagreements: [String] = []
        for limbo in try decoder.decode([LimboCase].self, from: file) where limbo.id.hasPrefix("crl::") {
            let lists: [RevocationList] = try RevocationList.all(in: Data(#require(limbo.crls).joined().utf8))
            let host: String = try #require(limbo.host)
            let evaluator = try TrustEvaluator(
                policy: TransportPolicy(domains: [host: DomainPolicy(revocationLists: lists)]),
                roots: TrustRoots(X509Certificate.all(in: Data(limbo.trustedCerts.joined().utf8))))
            let refusal: Refusal? = try evaluator.refusal(
                of: X509Certificate.all(in: Data(limbo.peerCertificate.utf8)), for: host,
                at: #require(limbo.validationTime.flatMap(ISO8601DateFormatter().date)))
            outcomes[limbo.id] = refusal?.reason ?? "passed"
            if (refusal == nil) != (limbo.expectedResult == "SUCCESS") { disagreements.append(limbo.id) }
        }
        #expect(outcomes.count == 8)
        #expect(disagreements == ["crl::crlnumber-missing"], "\(outcomes)")
        #expect(outcomes["crl::revoked-certificate-with-crl"]?.contains("was revoked") == true)
        #expect(outcomes["crl::crlnumber-critical"]?.contains("critical extension") == true)
        #expect(outcomes["crl::issuer-missing-crlsign"]?.contains("without cRLSign") == true)
    }

    @Test(.enabled(if: Program.openssl.isUsable), arguments: [false, true])
    func takesWhatTheOpenSSLCommandsMake(isRevoked: Bool) async throws {
        let bench = try RevocationBench()
        let responder: TestAuthority = try bench.issuer.responder()
        let folder = try ScratchFolder()
        try folder.write("ca.pem", bench.issuer.certificate.pem + bench.issuer.key.pem)
        try folder.write("responder.pem", responder.certificate.pem + responder.key.pem)
        try folder.write("leaf.pem", bench.leaf.pem)
        try folder.write("index", "")
        try folder.write("ca.cnf", "[ca]\ndefault_ca=c\n[c]\ndatabase=index\ndefault_md=default\ndefault_crl_days=7\n")
        func openssl(_ line: String) async throws -> Data {
            try await Program.openssl.output(line.split(separator: " ").map(String.init), in: folder.url)
        }
        let authority: String = "ca -config ca.cnf -cert ca.pem -keyfile ca.pem"
        _ = try await openssl("\(authority) \(isRevoked ? "-revoke" : "-valid") leaf.pem")

        let lists: [RevocationList] = try await RevocationList.all(in: openssl("\(authority) -gencrl"))
        let refusal: Refusal? = try bench.root.refusal(
            of: bench.server.chain, by: DomainPolicy(revocationLists: lists), at: bench.hours(1))
        #expect(refusal?.reason.contains("was revoked") == (isRevoked ? true : nil))

        for signer in ["ca.pem", "responder.pem"] {
            _ = try await openssl(
                "ocsp -index index -CA ca.pem -rsigner \(signer) -issuer ca.pem -cert leaf.pem -noverify -respout out")
            let outcome: Result<Verdict, Refusal> = try bench.judge(
                stapling: .require, staple: Data(contentsOf: folder.url.appending(path: "out")), at: bench.hours(1))
            if isRevoked { outcome.expectRevoked("was revoked") } else { outcome.expectPass() }
        }
    }
}
