#if PostgreSQL
    import Foundation
    import PinlatchAttestTesting
    import PinlatchPostgreSQL
    import PinlatchSupport
    import PinlatchTestSupport
    import PinlatchTesting
    import Testing

    @Suite(.enabled(if: PostgreSQLServer.program.isUsable)) struct PostgreSQLStoreTests {
        @Test func itKeepsTheContract() async throws {
            let server = try await PostgreSQLServer()
            for rule in StoreContract.all {
                try server.run("DROP SCHEMA IF EXISTS pinlatch CASCADE")
                try await rule.check(server.open())
            }
        }

        @Test func ofFourProcessesOneWinsEachRace() async throws {
            let (server, file) = (try await PostgreSQLServer(), try StoreFile())
            // They also race to make the tables.
            func race(_ words: String...) async throws -> [String: Int] {
                try await file.race(words, on: server.connection, peers: 4)
            }
            #expect(try await race("nonce", "x") == ["won": 1, "lost": 199])
            let store = try await server.open()
            try await store.addChallenge(id: Data("x".utf8), state: Data(), expiry: Date())
            #expect(try await store.bind(StoreFile.key("x")))
            #expect(try await race("challenge", "x") == ["won": 1, "lost": 199])
            #expect(try await race("counters", "x") == ["won": 50, "lost": 150])
            #expect(try await race("bind", StoreFile.key("y").publicKey.pemRepresentation) == ["won": 1, "lost": 199])
        }

        /// The server is set to lose its last commits in a crash, which the store must override.
        @Test func noProofPassesTwiceThoughTheDatabaseIsKilled() async throws {
            let server = try await PostgreSQLServer()
            try server.run("ALTER ROLE pinlatch SET synchronous_commit = off")
            let stage = try FlowStage(store: await server.open())
            let (key, apple) = (try await stage.registeredKey(), try await stage.enrolApple().id)
            var made: [FlowStage.Request] = []
            for index in 0..<600 {
                made.append(try await index % 3 == 0 ? stage.request(byApple: apple) : stage.request(by: key))
            }
            let requests = made
            let tally = Awaited<(passes: [Int: Int], errors: Set<PostgreSQLStoreError.Code>)>(([:], []))
            // A proof that meets an error is sent again, as a client would.
            @Sendable func sendAll(by verifier: DeviceVerifier) async throws {
                for (index, request) in requests.enumerated() {
                    for _ in 0..<2000 {
                        do {
                            if try await FlowStage.step(of: { try await verifier.verify(request) }) == nil {
                                tally.update { $0.passes[index, default: 0] += 1 }
                            }
                            break
                        } catch let error as PostgreSQLStoreError {
                            tally.update { _ = $0.errors.insert(error.code) }
                            try await Task.sleep(for: .milliseconds(10))
                        }
                    }
                }
            }
            try await withThrowingDiscardingTaskGroup { group in
                for _ in 0..<4 {
                    let verifier = try DeviceVerifier(store: await server.open(), configuration: stage.configuration)
                    group.addTask { try await sendAll(by: verifier) }
                }
                for count in [100, 300] {
                    await tally.wait(timeLimit: .seconds(60)) { $0.passes.count >= count }
                    try await server.crashAndRestart()
                }
            }
            try await sendAll(by: stage.verifier)
            #expect(Set(tally.current.passes.values) == [1])
            // Only a proof whose commit was cut off is lost.
            #expect(tally.current.passes.count >= 600 - 8)
            #expect(tally.current.errors.contains(.unreachable))
        }

        @Test func aCommitThatIsNotConfirmedIsAnError() async throws {
            let server = try await PostgreSQLServer()
            let store = try await server.open(timeLimit: .milliseconds(1500))
            #expect(try await store.spendNonce(id: Data([1]), expiry: Date()))
            // Each commit now waits for a standby that never comes.
            try server.run("ALTER SYSTEM SET synchronous_standby_names = 'absent'")
            try await server.crashAndRestart()
            await expect(.outcomeUnknown) { try await store.spendNonce(id: Data([2]), expiry: Date()) }
            let patient = try await server.open(timeLimit: .seconds(60))
            async let cancelled: Void = expect(.outcomeUnknown, saying: "canceling") {
                try await patient.spendNonce(id: Data([3]), expiry: Date())
            }
            for _ in 0..<20 {
                try await Task.sleep(for: .milliseconds(100))
                try server.run("SELECT pg_cancel_backend(pid) FROM pg_stat_activity WHERE wait_event = 'SyncRep'")
            }
            await cancelled
            #expect(try await !patient.spendNonce(id: Data([3]), expiry: Date()))
        }

        @Test func aStalledDatabaseCostsTheTimeLimitAndNoCooperativeThread() async throws {
            let server = try await PostgreSQLServer()
            let store = try await server.open(timeLimit: .seconds(2))
            let blocker = try PostgreSQLConnection(to: ConnectionString(server.connection), timeLimit: .seconds(60))
            try blocker.run(script: "BEGIN; LOCK pinlatch.keys")
            let start = ContinuousClock.now
            await withDiscardingTaskGroup { group in
                for _ in 0..<200 { group.addTask { await expect(.timedOut) { try await store.key(id: "k") } } }
            }
            // One after another on two threads, or on ten connections, they would take 40 s or more.
            #expect(start.duration(to: .now) < .seconds(30))
            try blocker.run(script: "ROLLBACK")
            #expect(try await store.key(id: "k") == nil)
        }

        @Test func aServerOnAnotherMachineMustBeVerified() async throws {
            let (authority, folder) = (try TestAuthority(), try ScratchFolder())
            let (server, plain) = (
                try await PostgreSQLServer(showing: authority.issue(for: "db.example.test")),
                try await PostgreSQLServer()
            )
            let right = try folder.write("right.pem", authority.certificate.pem).path
            let wrong = try folder.write("wrong.pem", TestAuthority().certificate.pem).path
            func open(_ port: Int, _ more: String) async throws {
                _ = try await PostgreSQLAttestationStore(
                    connection: "hostaddr=127.0.0.1 port=\(port) user=pinlatch dbname=postgres \(more)")
            }
            try await open(server.port, "host=db.example.test sslrootcert=\(right)")
            await expect(.unreachable, saying: "certificate verify failed") {
                try await open(server.port, "host=db.example.test sslrootcert=\(wrong)")
            }
            await expect(.unreachable, saying: "does not match") {
                try await open(server.port, "host=other.example.test sslrootcert=\(right)")
            }
            await expect(.unreachable, saying: "does not support SSL") {
                try await open(plain.port, "host=db.example.test")
            }
            try await open(plain.port, "host=db.example.test sslmode=disable")
            try await open(plain.port, "host=localhost")
        }

        @Test func whatCannotBeUsedIsNamed() async throws {
            let server = try await PostgreSQLServer()
            await expect(.badArgument, saying: "can't be read") {
                try await PostgreSQLAttestationStore(connection: "postgresql://a:s3cret@[x")
            }
            for password in ["s3cret/a", "1/s3cret", "a@s3cret"] {
                #expect(throws: PostgreSQLError.self) {
                    try ConnectionString("postgresql://a:\(password)@127.0.0.1/db")
                }
            }
            #expect(try ConnectionString("postgresql://a:a%40s3cret@127.0.0.1/db").hasPassword)
            await expect(.badArgument) { try await server.open(timeLimit: .zero) }
            let store = try await server.open()
            await expect(.badArgument, saying: "not a number") {
                try await store.prune(before: Date(timeIntervalSince1970: .nan))
            }
            #expect(try await store.bind(StoreFile.key("k")))
            try server.run("UPDATE pinlatch.keys SET counter = -1")
            await expect(.damaged) { try await store.key(id: "k") }
            try server.run("UPDATE pinlatch.format SET version = 2")
            await expect(.newerFormat) { try await server.open() }
            try server.run("DROP SCHEMA pinlatch CASCADE")
            try await server.crashAndRestart()
            await expect(.refused, saying: "no attestation store") {
                try await store.spendNonce(id: Data(), expiry: Date())
            }
        }

        /// Calls that wait together share a transaction, and two servers meet the same nonces in opposite orders.
        @Test func batchesNeitherDeadlockNorOutliveAFailedCommit() async throws {
            let server = try await PostgreSQLServer()
            let stores = try await [server.open(), server.open()]
            let wins = try await withThrowingTaskGroup(of: Bool.self) { group in
                for index in 0..<2000 {
                    let number = index % 2 == 0 ? index / 2 : index / 100 * 50 + 49 - index % 100 / 2
                    group.addTask { try await stores[index % 2].spendNonce(id: Data("\(number)".utf8), expiry: Date()) }
                }
                return try await group.reduce(0) { $0 + ($1 ? 1 : 0) }
            }
            #expect(wins == 1000)
            // This constraint is checked at the commit, after the statement has given its row.
            try server.run("CREATE TABLE allowed (id bytea PRIMARY KEY)")
            try server.run(
                "ALTER TABLE pinlatch.nonces ADD CONSTRAINT late FOREIGN KEY (id) REFERENCES allowed DEFERRABLE INITIALLY DEFERRED NOT VALID"
            )
            await expect(.refused, saying: "foreign key") { try await stores[0].spendNonce(id: Data(), expiry: Date()) }
            try server.run("ALTER TABLE pinlatch.nonces DROP CONSTRAINT late")
            #expect(try await stores[0].spendNonce(id: Data(), expiry: Date()))
        }

        @Test func pruningGoesOnPastOneBatch() async throws {
            let server = try await PostgreSQLServer()
            let store = try await server.open(timeLimit: .seconds(60))
            try server.run("INSERT INTO pinlatch.nonces SELECT int8send(n), n FROM generate_series(1, 12000) n")
            try await store.prune(before: Date(timeIntervalSinceReferenceDate: 11_999))
            #expect(try server.run("SELECT count(*) FROM pinlatch.nonces") == [[.integer(2)]])
        }

        #if SQLite
            @Test(arguments: ["Format1", "Format2"]) func aSQLiteStoreIsCopiedWhole(format: String) async throws {
                let (server, file) = (try await PostgreSQLServer(), try StoreFile())
                try file.put(
                    Data(contentsOf: Locations.package.appending(path: "Tests/Fixtures/\(format)/attestation.db")))
                let (source, store) = (try await file.open(), try await server.open(timeLimit: .seconds(60)))
                _ = try await store.copy(source)
                #expect(try await store.keys(after: nil) == source.keys(after: nil))
                #expect(try await store.bits(ofDevice: "chip") == DeviceBits(bit0: true, bit1: false, month: "2027-01"))
                #expect(try await store.isRevoked(device: "chip") == (format == "Format2"))
                #expect(try await !store.spendNonce(id: Data("nonce".utf8), expiry: Date()))
                #expect(try await store.spendChallenge(id: Data("challenge".utf8))?.state == Data("state".utf8))
                for counter: UInt32 in [6, 7, 8, 9, 10] {
                    #expect(
                        try await store.spendCounter(counter, ofKey: "phone")
                            == source.spendCounter(counter, ofKey: "phone"))
                }
                await expect(.refused, saying: "an empty one") { try await store.copy(source) }
            }

            @Test func aLargeStoreIsCopiedAndADamagedOneNotAtAll() async throws {
                let (server, file) = (try await PostgreSQLServer(), try StoreFile())
                let (source, store) = (try await file.open(), try await server.open(timeLimit: .seconds(60)))
                #expect(try await source.bind(StoreFile.key("k")))
                try await file.run(
                    "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 1234) INSERT INTO nonces SELECT randomblob(32), 0.5 FROM n"
                )
                try await file.run("INSERT INTO challenges VALUES (x'01', x'', 0.5, x'00')")
                #expect(try await StoreFile.failure { _ = try await store.copy(source) } == .damaged)
                #expect(try await store.key(id: "k") == nil)
                try await file.run("DELETE FROM challenges")
                #expect(try await store.copy(source).map(\.rows) == [1, 0, 0, 0, 1234])
            }
        #endif

        private func expect<Value>(
            _ code: PostgreSQLStoreError.Code, saying words: String = " ", at place: SourceLocation = #_sourceLocation,
            _ body: () async throws -> Value
        ) async {
            let error = await #expect(throws: PostgreSQLStoreError.self, sourceLocation: place) { _ = try await body() }
            let isExpected =
                error?.code == code && "\(error?.reason ?? "")".contains(words)
                && error?.reason.contains("s3cret") == false
            #expect(isExpected, "\(String(describing: error))", sourceLocation: place)
        }
    }

    extension PostgreSQLServer {
        fileprivate func open(timeLimit: Duration = .seconds(20)) async throws -> PostgreSQLAttestationStore {
            try await PostgreSQLAttestationStore(connection: connection, timeLimit: timeLimit)
        }

        @discardableResult
        fileprivate func run(_ sql: String) throws -> [[SQLValue]] {
            try PostgreSQLConnection(to: ConnectionString(connection), timeLimit: .seconds(60)).run(sql)
        }
    }
#endif
