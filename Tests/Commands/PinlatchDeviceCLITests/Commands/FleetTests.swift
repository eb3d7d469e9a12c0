#if TPM && SQLite && PostgreSQL
    import Foundation
    import PinlatchAttest
    import PinlatchSupport
    import PinlatchTestSupport
    import PinlatchTesting
    import Testing

    @Suite(.enabled(if: SoftwareTPM.isUsable && PostgreSQLServer.program.isUsable)) struct FleetTests {
        @Test(arguments: [false, true]) func aDeviceIsEnrolledListedAndRevoked(movesToPostgreSQL: Bool) async throws {
            let tpm = try await SoftwareTPM()
            let bench = try DeviceBench(tcti: tpm.tcti)
            func text(_ line: String) async throws -> String {
                String(decoding: try await bench.output(line).dropLast(), as: UTF8.self)
            }
            let hash = try await text("endorsement")
            let authority = try TestAuthority()
            let verifier = Locked<DeviceVerifier?>(nil)
            let server = try TestServer(identity: authority.issue(for: "127.0.0.1")) {
                Self.answer($0, by: verifier.current)
            }
            let configuration = VerifierConfiguration(
                publicURL: try server.url(host: "127.0.0.1"),
                endorsements: try EndorsementTrust(keyHashes: [SPKIHash(hash)]))
            let file = try await SQLiteAttestationStore(at: bench.folder.url.appending(path: "a.db"))
            try verifier.withLock { $0 = try DeviceVerifier(store: file, configuration: configuration) }
            try bench.folder.write("roots.pem", authority.certificate.pem)
            try bench.folder.write("token", "ann\n")
            let enrol =
                "enrol \(try server.url(host: "127.0.0.1", path: "/v1")) --roots roots.pem --token-file token --key"
            let (first, second) = (try await text("\(enrol) a.key"), try await text("\(enrol) b.key"))
            #expect(try await text("\(enrol) a.key") == first)

            var store = "--sqlite a.db"
            let database = movesToPostgreSQL ? try await PostgreSQLServer() : nil
            if let database {
                store = "--postgresql \(database.connection)"
                try await bench.expectFailure("store keys \(store)", status: 2, saying: "no attestation store")
                try await bench.expectFailure("store keys \(store)?password=x", status: 2, saying: ".pgpass")
                #expect(try await text("store copy --sqlite a.db \(store)").hasPrefix("keys: 2\n"))
                let moved = try await PostgreSQLAttestationStore(connection: database.connection)
                try verifier.withLock { $0 = try DeviceVerifier(store: moved, configuration: configuration) }
            }
            try await bench.output("store revoke \(store) --key \(first)")
            let rows = try await text("store keys \(store)").split(separator: "\n").map { $0.split(separator: "\t") }
            #expect(
                Set(rows.map { "\($0[0]) \($0[1]) \($0[3]) \($0[5])" }) == [
                    "\(first) ann \(hash) revoked", "\(second) ann \(hash) active",
                ])
            #expect(try await text("store devices \(store)") == "\(hash)\tactive")
            try await bench.expectFailure(
                "store revoke \(store) --device \(first)", status: 2, saying: "no key is of this device")
            try await bench.output("store revoke \(store) --device \(first) --not-enrolled")
            try await bench.output("store revoke \(store) --device \(hash)")
            let listed = try JSONDecoder().decode(
                [String: String].self, from: await bench.output("store devices \(store) --json"))
            #expect(listed == ["device": hash, "state": "revoked"])
            try await bench.expectFailure("\(enrol) c.key", status: 1, saying: "can't enrol again")
            try await bench.expectFailure("store keys --sqlite none.db", status: 2, saying: "does not exist")
            withExtendedLifetime((tpm, database)) {}
        }

        /// The bearer token is the account.
        private static func answer(_ request: ReceivedRequest, by verifier: DeviceVerifier?) -> TestResponse {
            let (response, done) = (Locked(TestResponse(status: 404)), DispatchSemaphore(value: 0))
            Task {
                defer { done.signal() }
                guard let verifier,
                    let account = request.header("Authorization")?.split(separator: " ").last.map(String.init)
                else { return }
                do {
                    if request.path == "/v1/challenge" {
                        let challenge = try await verifier.issueChallenge(for: account, introduction: request.body)
                        response.withLock { $0 = TestResponse(body: challenge) }
                    } else if request.path == "/v1/enrol" {
                        let fields = try JSONDecoder().decode([String: Data].self, from: request.body)
                        try await verifier.enrol(
                            attestation: fields["attestation"] ?? Data(), challenge: fields["challenge"] ?? Data(),
                            account: account)
                        response.withLock { $0 = .ok }
                    }
                } catch { response.withLock { $0 = TestResponse(status: 401, text: "\(error)") } }
            }
            done.wait()
            return response.current
        }
    }
#endif
