import Foundation
import PinlatchTestSupport
import PinlatchTesting
import Testing

struct UpdateCommandTests {
    @Test func aNewKeySignsAnUpdateThatTheAppTakes() async throws {
        let bench = try Bench()
        let made: Program.Outcome = try await bench.run(["update", "keygen", "--out", "update.key"])
        let source: String = Bench.dictionary(
            "Updates",
            "<key>URL</key><string>https://u.test/p</string>"
                + "<key>SigningKeys</key><array><string>\(made.output)</string></array>")
        try bench.writePolicy("app.plist", own: source)
        try bench.writePolicy(
            "next.plist",
            own: source + "<key>Serial</key><integer>1</integer><key>Expires</key><string>2999-01-01</string>")

        let again: Program.Outcome = try await bench.run(["update", "keygen", "--out", "update.key"])
        #expect(again.status == 2 && again.output.isEmpty && again.errors.contains("never overwritten"))

        let signed: Program.Outcome = try await bench.run(["update", "sign", "next.plist", "--key", "update.key"])
        #expect(signed.status == 0 && signed.errors.isEmpty)
        let app = try TransportPolicy(plist: bench.contents(of: "app.plist"))
        #expect(try app.applying(update: signed.outputData, over: 0).serial == 1)

        let refused: Program.Outcome = try await bench.run(["update", "sign", "app.plist", "--key", "update.key"])
        #expect(refused.status == 2 && refused.output.isEmpty && refused.errors.contains("no app would accept"))

        try bench.folder.write("other.key", TestKey(.ed25519).pem)
        let warned: Program.Outcome = try await bench.run(["update", "sign", "next.plist", "--key", "other.key"])
        #expect(warned.status == 0 && warned.errors.contains("does not list the key that signed"))
    }
}
