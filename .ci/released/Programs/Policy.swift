// The programs of docs/policy.md.

import Foundation
import Pinlatch

func program1(url: URL) async throws {
    let policy = try TransportPolicy(contentsOf: url)  // or TransportPolicy(plist: data, relativeTo: folder)
    for warning in policy.warnings { print(warning) }
    let rules = policy.rules(for: try HostName("api.example.com"))
}

func program2(currentHash: String, backupHash: String, caURL: URL) async throws {
    let policy = try TransportPolicy(
        domains: [
            "example.com": DomainPolicy(pins: [Pin(currentHash), Pin(backupHash)], includesSubdomains: true),
            "vault.internal": DomainPolicy(anchors: [Anchor(X509Certificate(contentsOf: caURL))]),
        ],
        appTransportSecurity: AppTransportSecurity(
            exceptions: ["printer.example.net": DomainException(allowsInsecureHTTPLoads: true)]))
}
