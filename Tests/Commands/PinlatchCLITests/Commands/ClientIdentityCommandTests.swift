import Foundation
import PinlatchTestSupport
import PinlatchTesting
import Testing

struct ClientIdentityCommandTests {
    @Test func explainShowsTheIdentityThatFetchSends() async throws {
        let bench = try Bench()
        let device = try bench.authority.issueClient()
        try bench.folder.write("device.pem", device.key.pem + device.chainPEM)
        let files: String = ["Certificate", "PrivateKey"].map { "<key>\($0)</key><string>device.pem</string>" }.joined()
        try bench.writePolicy(
            "mutual.plist", own: Bench.dictionary("ClientIdentities", Bench.dictionary(Bench.host, files)))

        let named = try await bench.run(["explain", "--policy", "mutual.plist", "https://\(Bench.host)/"]).output
        #expect(named.contains("\(device.key.hash)  CN=device"))
        #expect(named.contains("from Pinlatch > ClientIdentities > \(Bench.host)"))
        let unnamed = try await bench.run(["explain", "--policy", "mutual.plist", "https://other.test/"]).output
        #expect(unnamed.contains("client certificate: none"))

        let server = try TestServer(
            identity: bench.identity, clientCertificates: .require([bench.authority.certificate]))
        #expect(try await bench.fetch(server, ["--policy", "mutual.plist"]).status == 0)
        #expect(server.clientCertificatesSeen == device.chain)
    }
}
