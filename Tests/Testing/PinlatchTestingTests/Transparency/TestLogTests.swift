import Foundation
import PinlatchTestSupport
import PinlatchTesting
import Testing

@Suite struct TestLogTests {
    /// OpenSSL's own CT code is the judge, and it must turn down the one SCT that was changed.
    @Test(
        .enabled(if: Program.openssl.isUsable), arguments: [TLSProtocolVersion.tls12, .tls13],
        ["certificate", "extension", "staple"])
    func openSSLTakesTheSCTs(version: TLSProtocolVersion, route: String) async throws {
        let root = try TestAuthority()
        let issuer = try root.intermediate()
        let logs = [
            try TestLog(), try TestLog(key: TestKey(.rsa(bits: 2048))), try TestLog(leafIndex: 0x01_0203_0405),
            try TestLog().altering { $0[40] ^= 1 },
        ]
        var identity = try issuer.issue(for: "api.example.com", loggedIn: route == "certificate" ? logs : [])
        if route == "extension" { identity = try identity.sendingSCTs(from: logs) }
        if route == "staple" {
            let leaf = identity.certificate
            identity.staple = try issuer.staple(for: leaf, scts: logs.map { try $0.sct(for: leaf) })
        }
        let server = try TestServer(identity: identity, versions: version...version)
        let scratch = try ScratchFolder()
        defer { withExtendedLifetime((scratch, server)) {} }
        let sections = logs.enumerated().map {
            "[log\($0)]\ndescription = log\($0)\nkey = \($1.publicKey.base64EncodedString())\n"
        }
        let logFile = try scratch.write("logs.cnf", "enabled_logs = log0,log1,log2,log3\n" + sections.joined())
        let rootFile = try scratch.write("root.pem", root.certificate.pem)
        let output = try await openSSLClient(
            port: server.port, ["-ct", "-ctlogfile", logFile.path, "-status", "-CAfile", rootFile.path]
        ).output
        let statuses = output.matches(of: /SCT validation status: (\w+)/).map { String($0.1) }
        #expect(statuses.sorted() == ["invalid", "valid", "valid", "valid"], "\(output)")
        #expect(output.contains("Extensions: 00:00:05:01:02:03:04:05"))
    }

    @Test func anSCTHasItsLogsIDAndTheChosenTime() throws {
        let log = try TestLog()
        let leaf = try TestIdentity.selfSigned(for: "a.test").certificate
        let time = Date(timeIntervalSince1970: 1_700_000_000.123)
        let head = Data([0]) + log.id + Data([0, 0, 0x01, 0x8b, 0xcf, 0xe5, 0x68, 0x7b])
        #expect(try log.sct(for: leaf, at: time).starts(with: head))
        let embedding = try TestAuthority().issue(for: "a.test", loggedIn: [log.signing(at: time)])
        #expect(embedding.certificate.der.range(of: head) != nil)
    }

    @Test func whatCannotBeEncodedIsAnError() throws {
        let leaf = try TestIdentity.selfSigned(for: "a.test").certificate
        let errors = [
            #expect(throws: TestKitError.self) { try TestLog().sct(for: leaf, at: .distantPast) },
            #expect(throws: TestKitError.self) { try TestLog(leafIndex: 1 << 40).sct(for: leaf) },
            #expect(throws: TestKitError.self) { try TestLog.sctList([Data(count: 65_534)]) },
        ]
        for (error, cause) in zip(errors, ["1970", "40 bits", "too many"]) {
            #expect(error?.description.contains(cause) == true)
        }
    }

    @Test func aListHoldsEachLogAsItWasDescribed() throws {
        let day = Date(timeIntervalSince1970: 1_700_000_000)
        var moved = try TestLog(name: "Moved", operatorName: "A", state: .retired, stateSince: day)
        moved.previousOperators = [("B", day - 60)]
        let logs = [moved, try TestLog(operatorName: "A", leafIndex: 7), try TestLog(state: nil)]
        let made = try TestLogList(logs, timestamp: day)
        #expect(made.list.timestamp == day)
        for log in logs {
            let listed = try #require(made.list.log(id: log.id))
            #expect((listed.name, listed.operatorName, listed.key) == (log.name, log.operatorName, log.publicKey))
            #expect(listed.state == log.state)
        }
        #expect(made.list.log(id: moved.id)?.stateSince == day)
        #expect(made.list.log(id: moved.id)?.operatorName(at: day - 61) == "B")
        #expect(try TestLogList([], timestamp: nil).list.timestamp == nil)
    }
}
