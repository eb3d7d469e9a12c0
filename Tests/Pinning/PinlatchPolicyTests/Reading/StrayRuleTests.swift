import Foundation
import PinlatchTrust
import Testing

struct StrayRuleTests {
    private static let pins: String =
        "<key>Pins</key><array><string>\(String(repeating: "ab", count: 32))</string></array>"
    private static let tls13: String = "<key>NSExceptionMinimumTLSVersion</key><string>TLSv1.3</string>"

    @Test(arguments: [
        ("<key>a.example</key><dict>\(pins)</dict>", "a.example > Pins"),
        (
            "<key>a.example</key><dict><key>Anchors</key><array><string>ca.cer</string></array></dict>",
            "a.example > Anchors"
        ),
        (pins.replacing("Pins", with: "BlockedKey"), "BlockedKey"),
        ("<key>Other</key><dict><key>host</key><dict>\(pins)</dict></dict>", "Other > host > Pins"),
        ("<key>a.example</key><dict>\(tls13)</dict>", "a.example > NSExceptionMinimumTLSVersion"),
        (
            "<key>NSAppTransportSecurity</key><dict><key>NSExceptionDomains</key><dict><key>a.example</key><dict>\(tls13)"
                + "</dict></dict></dict><key>NSIncludesSubdomains</key><true/>", "NSIncludesSubdomains"
        ),
    ])
    func aRuleAmongTheAppsOwnKeysIsAnError(entries: String, keyPath: String) throws {
        let error: PolicyError = try #require(throws: PolicyError.self) { try load(entries) }
        #expect(error.findings.filter { $0.severity == .error }.map(\.keyPath) == [keyPath])
    }

    @Test func anAppMayHavePinsOfItsOwn() throws {
        #expect(
            try load("<key>Map</key><dict><key>Pins</key><array><string>Home</string></array></dict>").warnings.isEmpty)
    }

    private func load(_ entries: String) throws -> TransportPolicy {
        try TransportPolicy(plist: Data("<plist><dict><key>Pinlatch</key><dict/>\(entries)</dict></plist>".utf8))
    }
}
