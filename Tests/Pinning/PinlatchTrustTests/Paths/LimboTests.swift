import Foundation
import PinlatchTestSupport
import PinlatchTrust
import Testing

/// The core cases of C2SP's x509-limbo.
@Suite(.enabled(if: Locations.usesCorpora)) struct LimboTests {
    private struct Case: Decodable {
        let id: String
        let core: Bool
        let expectedResult: String
        let host: String?
        let validationTime: String?
        let peerCertificate: String
        let untrustedIntermediates: [String]
        let trustedCerts: [String]

        /// A case whose leaf or host can't even be read is refused.
        func isAccepted() throws -> Bool {
            func read(_ pem: String) -> X509Certificate? { try? X509Certificate.all(in: Data(pem.utf8)).first }
            guard let leaf = read(peerCertificate), let host = try? HostName(host ?? "") else { return false }
            let now: Date = try validationTime.map { try #require(Date(iso8601: $0)) } ?? Date()
            let evaluator = TrustEvaluator(policy: TransportPolicy(), roots: TrustRoots(trustedCerts.compactMap(read)))
            return (try? evaluator.evaluate([leaf] + untrustedIntermediates.compactMap(read), for: host, at: now))
                != nil
        }
    }

    @Test func theDisagreementsAreExactlyThoseThatTheDocsExplain() throws {
        let decoder = JSONDecoder()
        decoder.keyDecodingStrategy = .convertFromSnakeCase
        let file = try Data(contentsOf: Locations.corpora.appending(path: "x509-limbo/cases.json"))
        let cases = try decoder.decode([Case].self, from: file).filter(\.core)
        let disagreements = try cases.filter { try $0.isAccepted() != ($0.expectedResult == "SUCCESS") }.map(\.id)
        print("x509-limbo: \(cases.count - disagreements.count) of \(cases.count) core cases agree")
        #expect(cases.count == 153 && cases.count - disagreements.count >= 127)

        let page = try String(contentsOf: Locations.package.appending(path: "docs/certificates.md"), encoding: .utf8)
        #expect(
            Set(disagreements) == Set(cases.map(\.id).filter { page.contains("`\($0)`") }),
            "\(disagreements.joined(separator: "\n"))")
    }
}
