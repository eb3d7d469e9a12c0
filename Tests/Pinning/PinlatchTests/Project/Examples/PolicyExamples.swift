import Foundation
import Pinlatch
import PinlatchTestSupport
import PinlatchTesting
import Testing

/// docs/policy.md.
struct PolicyExamples {
    @Test func aPolicyLoadsFromAFile() throws {
        let url: URL = Locations.package.appending(path: "Policies/strict.plist")

        let policy = try TransportPolicy(contentsOf: url)  // or TransportPolicy(plist: data, relativeTo: folder)
        for warning in policy.warnings { print(warning) }
        let rules = policy.rules(for: try HostName("api.example.com"))

        #expect(rules.isPinned)
    }

    @Test func aPolicyIsBuiltInCode() throws {
        let currentHash: String = try TestKey().hash.description
        let backupHash: String = try TestKey().hash.base64
        let caURL: URL = Locations.package.appending(path: "TestCerts/private-root.cer")

        let policy = try TransportPolicy(
            domains: [
                "example.com": DomainPolicy(pins: [Pin(currentHash), Pin(backupHash)], includesSubdomains: true),
                "vault.internal": DomainPolicy(anchors: [Anchor(X509Certificate(contentsOf: caURL))]),
            ],
            appTransportSecurity: AppTransportSecurity(
                exceptions: ["printer.example.net": DomainException(allowsInsecureHTTPLoads: true)]))

        #expect(try policy.rules(for: HostName("api.example.com")).pinSets.map(\.pins.count) == [2])
        #expect(try policy.rules(for: HostName("vault.internal")).anchors?.anchors.count == 1)
        #expect(try policy.rules(for: HostName("printer.example.net")).allowsCleartext)
    }
}
