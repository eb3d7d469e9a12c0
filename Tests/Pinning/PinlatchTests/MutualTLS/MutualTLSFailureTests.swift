import Foundation
import Pinlatch
import PinlatchTestSupport
import PinlatchTesting
import Testing

@Suite struct MutualTLSFailureTests {
    @Test(arguments: bothVersions, [0, 4 << 20])
    func aServerThatDemandsACertificateSaysSo(version: TLSProtocolVersion, bodySize: Int) async throws {
        let mutual = try MutualStage(version)
        let server = try mutual.server()
        let client = try mutual.client()
        let error = try await expectFailure(.clientCertificateRequired) {
            try await client.post(server.url(host: other), body: Data(count: bodySize))
        }
        #expect(error.reason.contains("add \(other) to ClientIdentities"))
        try await client.expectReaches(server)
    }

    @Test(arguments: bothVersions, ["unknown_ca", "certificate_expired", "unsupported_certificate"])
    func aServerThatRejectsTheCertificateSaysWhy(version: TLSProtocolVersion, alert: String) async throws {
        let mutual = try MutualStage(version)
        let server = try mutual.server()
        let flawed: TestIdentity =
            switch alert {
            case "unknown_ca": try TestAuthority().issueClient()
            case "certificate_expired": try mutual.clientRoot.issueClient(validity: .expired)
            default: try mutual.clientRoot.issue(for: "device")
            }
        let error = try await expectFailure(.clientCertificateRejected) {
            try await mutual.client(showing: ClientIdentity(reading: flawed)).get(server.url(host: api))
        }
        #expect(error.reason.contains("CN=device (alert \(alert))"))
        try await mutual.client().expectReaches(server)
    }

    @Test(arguments: bothVersions, ["the chip is locked", "is not the certificate's", "can't read the signature"])
    func aSignerThatFailsIsNamed(version: TLSProtocolVersion, words: String) async throws {
        let mutual = try MutualStage(version)
        let server = try mutual.server()
        let identity = try ClientIdentity(chain: mutual.device.chain) { digest, _ in
            if words.contains("chip") { throw TestKitError(words) }
            return words.contains("read") ? digest.prefix(3) : try TestKey().material.signature(ofDigest: digest)
        }
        let error = try await expectFailure(.tls) {
            try await mutual.client(showing: identity).get(server.url(host: api))
        }
        #expect(error.reason.contains(words))
        #expect(server.receivedByteCount == 0)
    }
}
