import Foundation
import PinlatchTestSupport
import PinlatchTesting
import PinlatchTrust
import Testing

@Suite struct SystemRootsTests {
    @Test(.enabled(if: Program.openssl.isUsable), arguments: ["SSL_CERT_FILE", "SSL_CERT_DIR"])
    func theEnvironmentNamesTheRoots(variable: String) async throws {
        let (root, scratch) = (try TestAuthority(), try ScratchFolder())
        let file = try scratch.write("root.pem", root.certificate.pem)
        try await Program.openssl.output(["rehash", scratch.url.path])
        let place = variable == "SSL_CERT_FILE" ? file.path : "/nonexistent:" + scratch.url.path
        let chain = try root.issue(for: api).chain
        #expect(try refusal(of: chain, environment: [variable: place]) == nil)
        #expect(try refusal(of: chain, environment: [:])?.code == .untrustedChain)
        #expect(
            try refusal(of: chain, environment: [variable: "/nonexistent"])?.description.contains("/nonexistent")
                == true)
    }

    @Test func aFolderThatCannotBeOpenedIsNotTakenForAnEmptyOne() throws {
        let (chain, scratch) = (try TestAuthority().issue(for: api).chain, try ScratchFolder())
        let causes: [String: String] = [
            scratch.url.path: "holds no hashed roots", "/nonexistent": String(cString: strerror(ENOENT)),
            try scratch.write("file", "").path: String(cString: strerror(ENOTDIR)),
        ]
        for (path, cause) in causes {
            #expect(try refusal(of: chain, environment: ["SSL_CERT_DIR": path])?.description.contains(cause) == true)
        }
    }

    @Test(.enabled(if: Locations.usesCorpora))
    func theMachinesOwnRootsAreFound() throws {
        let chain = try X509Certificate.all(
            contentsOf: Locations.corpora.appending(path: "real-chains/chains/limbo-amazon.com.pem"))
        let time = try #require(chain.first).notBefore
        let evaluator = TrustEvaluator(policy: TransportPolicy(), roots: TrustRoots(environment: [:]))
        #expect(try evaluator.refusal(of: chain, for: "amazon.com", at: time) == nil)
    }

    private func refusal(of chain: [X509Certificate], environment: [String: String]) throws -> Refusal? {
        try TrustEvaluator(policy: TransportPolicy(), roots: TrustRoots(environment: environment)).refusal(of: chain)
    }
}
