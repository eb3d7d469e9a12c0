#if SQLite
    import Foundation
    import PinlatchKeychain
    import PinlatchSupport
    import PinlatchTestSupport
    import Testing

    struct ProcessTests {
        @Test func killingAWriterLosesNoItemWhoseWriteHadReturned() async throws {
            let store = try Store()
            var acknowledged: Set<String> = []
            var seed: UInt64 = 0x5eed
            for round in 0..<24 {
                seed = seed &* 6_364_136_223_846_793_005 &+ 1_442_695_040_888_963_407
                let writer: ChildProcess = try store.peer("meet open:sesame add:r\(round):2000")
                try await writer.wait(for: "its start") { writer.output.isEmpty ? nil : true }
                try store.put(Data(), as: "keychain.db.go")
                // The first rounds fall on the making of the store, and the rest among the writes.
                if round >= 4 { try await writer.wait(for: "a write") { writer.output.contains("-0\n") ? true : nil } }
                try await Task.sleep(for: .microseconds((seed >> 33) % 20_000))
                writer.stop()
                let outcome: Program.Outcome = try await writer.waitForExit()
                #expect(outcome.status == 128 + Int(SIGKILL), "\(outcome.output)")
                acknowledged.formUnion(outcome.output.split(separator: "\n").dropFirst().map(String.init))
            }
            let keychain: Keychain = try await store.open()
            let names: [String] = try await keychain.names()
            #expect(acknowledged.count >= 20 && acknowledged.isSubset(of: names))
            for name in names { #expect(try await keychain.text(name) == String(repeating: name, count: 1000)) }
            #expect(try await store.sql("PRAGMA integrity_check").first?[0].text == "ok")
        }

        @Test(arguments: 0..<3)
        func processesThatRaceToMakeAStoreShareIt(round: Int) async throws {
            let store = try Store()
            let outputs: [String] = try await race(["p", "q", "r"].map { "meet open:sesame add:\($0):8" }, on: store)
            #expect(try await store.open().names().count == 24, "\(outputs)")
        }

        @Test func ofTwoPassphrasesForANewStoreOneWins() async throws {
            let store = try Store()
            let outputs: [String] = try await race(["p", "q"].map { "meet open:\($0) add:\($0):1" }, on: store)
            let winner: String = outputs[0].contains("p-0") ? "p" : "q"
            #expect(outputs.count { $0.contains("(wrong-passphrase)") } == 1)
            #expect(try await store.open(winner).names() == ["\(winner)-0"])
        }

        @Test func oneChangesThePassphraseWhileOthersWrite() async throws {
            let store = try Store()
            _ = try await store.filled()
            let steps: [String] = ["update:a:10 add:p:10", "update:a:10 change:sesame:new add:q:5"]
            let outputs: [String] = try await race(steps.map { "open:sesame meet \($0)" }, on: store)
            let keychain: Keychain = try await store.open("new")
            #expect(try await keychain.names().count == 17, "\(outputs)")
            #expect(try await keychain.text("a") == "9")
            #expect(try await keychain.text("p-9").hasPrefix("p-9p-9"))
        }

        @Test func aWriterGetsItsTurnBehindBusyOnes() async throws {
            let store = try Store()
            let keychain = try await store.filled()
            let hogs = try ["p", "q", "r"].map { try store.peer("open:sesame add:\($0):5000") }
            for hog in hogs { try await hog.wait(for: "a write") { hog.output.isEmpty ? nil : true } }
            func written() async throws -> Int64 {
                try await store.sql("SELECT count(*) FROM items")[0][0].integer ?? 0
            }
            let before = try await written()
            for index in 0..<20 { try await keychain.add(.password("x"), named: "\(index)") }
            // In turn, each of the three gets about one write for each of ours.
            #expect(try await written() - before < 1000)
            for hog in hogs { hog.stop() }
        }

        @Test func aPlaceInLineThatNeverMovesIsPassedOver() async throws {
            let store = try Store()
            let keychain = try await store.filled()
            let holder = """
                import fcntl, sys, time
                file = open(sys.argv[1], "r+")
                fcntl.lockf(file, fcntl.LOCK_EX, 1, time.monotonic_ns() // 1000)
                print("waiting", flush=True)
                time.sleep(600)
                """
            let stopped = try ChildProcess(.named("python3"), ["-c", holder, store.file.path + "-turns"])
            defer { stopped.stop() }
            try await stopped.wait(for: "its place") { stopped.output.isEmpty ? nil : true }
            try await keychain.delete(named: "a")
            #expect(try await keychain.names() == ["b"])
        }

        @Test func manyUpdatesOfOneItemAllSucceed() async throws {
            let store = try Store()
            let keychain = try await store.filled()
            async let outputs = race(Array(repeating: "open:sesame meet update:a:25 get:b", count: 3), on: store)
            try await withThrowingDiscardingTaskGroup { group in
                for index in 0..<150 {
                    group.addTask { try await keychain.update(named: "a", value: .password("\(index)")) }
                }
            }
            #expect(try await outputs == Array(repeating: "ready\nB\n", count: 3))
        }

        @Test func twoDerivationsRunAtOnce() async throws {
            let counts = Locked((now: 0, most: 0))
            try await withThrowingDiscardingTaskGroup { group in
                for _ in 0..<12 {
                    group.addTask {
                        try await Derivation.run {
                            counts.withLock { $0 = ($0.now + 1, max($0.most, $0.now + 1)) }
                            pauseThread(for: .milliseconds(50))
                            counts.withLock { $0.now -= 1 }
                        }
                    }
                }
            }
            #expect((1...2).contains(counts.current.most))
        }

        private func race(_ steps: [String], on store: Store) async throws -> [String] {
            let peers: [ChildProcess] = try steps.map(store.peer)
            for peer in peers { try await peer.wait(for: "its start") { peer.output.isEmpty ? nil : true } }
            try store.put(Data(), as: "keychain.db.go")
            var outputs: [String] = []
            for peer in peers { outputs.append(try await peer.waitForExit().output) }
            return outputs
        }
    }
#endif
