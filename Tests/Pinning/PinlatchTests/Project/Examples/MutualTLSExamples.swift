import Foundation
import Pinlatch
import PinlatchTestSupport
import PinlatchTesting
import Testing

/// docs/client.md.
struct MutualTLSExamples {
    @Test(.enabled(if: Program.openssl.isUsable)) func anIdentityIsAddedInCode() async throws {
        let folder = try ScratchFolder()
        defer { withExtendedLifetime(folder) {} }
        let device = try TestAuthority().issueClient()
        let passphrase: String = "sesame"
        let pem: URL = try folder.write("device.pem", device.key.pem + device.chainPEM)
        let archiveURL: URL = try await folder.write(
            "device.p12", Program.openssl.output(["pkcs12", "-export", "-in", pem.path, "-passout", "pass:sesame"]))
        let policyURL: URL = Locations.package.appending(path: "Policies/strict.plist")

        let identity = try ClientIdentity(pkcs12File: archiveURL, passphrase: passphrase)
        let policy = try TransportPolicy(contentsOf: policyURL)
            .adding(clientIdentities: ["api.example.com": DomainIdentity(identity)])

        #expect(
            try policy.rules(for: HostName(api)).clientIdentity
                == ClientIdentity(certificateFile: pem, privateKeyFile: pem))
    }
}
