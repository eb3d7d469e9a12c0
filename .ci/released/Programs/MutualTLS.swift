// The programs of docs/mutual-tls.md.

import Foundation
import Pinlatch

func program1(passphrase: String, policyURL: URL, archiveURL: URL) async throws {
    let identity = try ClientIdentity(pkcs12File: archiveURL, passphrase: passphrase)
    let policy = try TransportPolicy(contentsOf: policyURL)
        .adding(clientIdentities: ["api.example.com": DomainIdentity(identity)])
}
