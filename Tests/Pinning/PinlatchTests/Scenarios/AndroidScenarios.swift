import Foundation
import Pinlatch
import PinlatchTestSupport
import PinlatchTesting
import Testing

@Suite struct AndroidScenarios {
    @Test(arguments: bothVersions)
    func everyDomainOfAConfigAndOfThoseNestedInItIsPinned(version: TLSProtocolVersion) async throws {
        let (stage, folder) = (try Stage(version), try ScratchFolder())
        let hosts = ["one.test", "two.test", "three.test", "nested.test"]
        func identity() throws -> TestIdentity {
            try stage.issuer.issue(for: hosts[0], hosts[1], hosts[2], hosts[3], other)
        }
        let pinned = try identity()
        let file = try folder.write(
            "config.xml",
            """
            <network-security-config><domain-config>
              <domain>one.test</domain><domain>two.test</domain><domain>three.test</domain>
              <domain-config><domain>nested.test</domain></domain-config>
              <pin-set><pin digest="SHA-256">\(pinned.key.hash.base64)</pin></pin-set>
            </domain-config></network-security-config>
            """)
        let client = try stage.client(AndroidImport(contentsOf: file).policy, hosts: hosts)
        let (right, wrong) = (try stage.server(pinned), try stage.server(identity()))
        for host in hosts {
            try await client.expectReaches(right, as: host)
            try await client.expectRefuses(wrong, as: host, .pinMismatch)
        }
        try await client.expectReaches(wrong, as: other)
    }
}
