import Foundation
import PinlatchAttest
import PinlatchTestSupport
import PinlatchTesting
import Testing

struct RequestTests {
    @Test func aRequestIsSignedUnderFetchsFlags() async throws {
        let bench = try DeviceBench()
        let key: DevicePublicKey = try await bench.newKey("--software")
        let (server, line): (TestServer, String) = try bench.serve()
        #expect(try await bench.output(line) == Data("ok".utf8))
        let flags: String = "--key-id mine -X PUT -d @- -H X-A:1 --cover X-A -i"
        #expect(try await bench.output("\(line) \(flags)", input: Data([0, 1])).starts(with: "HTTP/1.1 200".utf8))

        let signatures: [RequestSignature] = try server.signatures(by: key)
        #expect(try signatures.map(\.keyID) == [key.keyID, "mine"] && server.requests[1].body == Data([0, 1]))
        #expect(String(decoding: signatures[1].base, as: UTF8.self).contains("\"x-a\": 1\n"))
    }

    @Test func failuresHaveFetchsStatuses() async throws {
        let bench = try DeviceBench()
        _ = try await bench.newKey("--software")
        let (server, line): (TestServer, String) = try bench.serve { _ in TestResponse(status: 401) }
        try await bench.expectFailure(line.replacing(" --roots roots.pem", with: ""), status: 1, saying: "refused")
        try await bench.expectFailure(line.replacing(" --key a.key", with: ""), status: 2, saying: "needs --key FILE")
        try await bench.expectFailure(line.replacing("a.key", with: "none"), status: 2, saying: "can't read")
        try await bench.expectFailure("\(line) --key-id=", status: 2, saying: "a key's ID must be")
        try await bench.expectFailure("\(line) --tpm=\(bench.tcti)", status: 2, saying: "wrong-storage")
        #expect(server.requests.isEmpty)
        try await bench.expectFailure("\(line) --fail", status: 3, saying: "answered 401")
    }

    #if TPM
        @Test(.enabled(if: SoftwareTPM.isUsable))
        func aTPMKeySignsOnlyWithItsPIN() async throws {
            let tpm = try await SoftwareTPM()
            let bench = try DeviceBench(tcti: tpm.tcti)
            try bench.folder.write("right", "1234")
            try bench.folder.write("wrong", "4321")
            let key: DevicePublicKey = try await bench.newKey("--passphrase-file right")
            let (server, line): (TestServer, String) = try bench.serve()
            try await bench.expectFailure("\(line) --passphrase-file wrong", status: 1, saying: "wrong-pin")
            #expect(server.connectionCount == 0)
            try await bench.output("\(line) --passphrase-file right")
            #expect(try server.signatures(by: key).count == 1)
            try await tpm.stop()
        }

        @Test(.enabled(if: SoftwareTPM.isUsable))
        func nothingGoesUnsignedOnceTheTPMIsGone() async throws {
            let tpm = try await SoftwareTPM()
            let bench = try DeviceBench(tcti: tpm.tcti)
            let key: DevicePublicKey = try await bench.newKey("")
            let (server, line): (TestServer, String) = try bench.serve { _ in
                tpm.signal(SIGKILL)
                return .redirect(to: "/next")
            }
            let outcome: Program.Outcome = try await bench.run("\(line) --json")
            #expect(outcome.status == 3 && outcome.output.contains("\"no-tpm\""), "\(outcome.output)")
            #expect(try server.signatures(by: key).count == 1)
        }
    #endif
}

extension DeviceBench {
    fileprivate func newKey(_ flags: String) async throws -> DevicePublicKey {
        let pem: Data = try await output("key create --out a.key \(flags)")
        return try DevicePublicKey(pemRepresentation: String(decoding: pem, as: UTF8.self))
    }

    /// A server, and the command that sends it a request.
    fileprivate func serve(handler: @escaping TestServer.Handler = { _ in .ok }) throws -> (TestServer, String) {
        let authority = try TestAuthority()
        try folder.write("roots.pem", authority.certificate.pem)
        let server = try TestServer(identity: authority.issue(for: "api.example.test"), handler: handler)
        let host: String = "api.example.test:\(server.port)"
        return (server, "request https://\(host)/a?b --key a.key --roots roots.pem --resolve \(host):\(server.address)")
    }
}

extension TestServer {
    fileprivate func signatures(by key: DevicePublicKey) throws -> [RequestSignature] {
        try requests.map { request in
            let signature = try RequestSignature(
                method: request.method, targetURI: "https://api.example.test:\(port)\(request.target)",
                headers: request.headers, body: request.body)
            try signature.checkSignature(by: key)
            return signature
        }
    }
}
