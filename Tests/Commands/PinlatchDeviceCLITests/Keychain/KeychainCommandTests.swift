#if SQLite
    import Foundation
    import PinlatchTestSupport
    import Testing

    struct KeychainCommandTests {
        private let bench: DeviceBench

        init() throws {
            bench = try DeviceBench()
            for name in ["key", "other"] {
                try #require(chmod(bench.folder.write(name, String(repeating: name, count: 11)).path, 0o600) == 0)
            }
        }

        @Test func valuesGoInAndComeOutAsTheyAre() async throws {
            let (store, value): (String, Data) = ("--store a.db --key-file key", Data([0, 255, 27, 10]))
            try await fails("get a \(store)", 2, "(no-store)")
            try await fails("add a --store a.db", 2, "(unenforceable)", input: value)
            try await fails("add a \(store)", 2, "standard input is empty")
            try await fails("add a \(store) --protection never", 2, "write one of always,", input: value)
            try await fails("add a \(store) --attribute x", 2, "KEY=VALUE", input: value)
            try await fails("add a \(store) --protection when-unlocked", 2, "(unenforceable)", input: value)
            try await fails("add a \(store) --item-passphrase-file key --item-pin", 2, "(unenforceable)", input: value)
            try await fails("add \(String(repeating: "a", count: 1025)) \(store)", 2, "(bad-argument)", input: value)
            #expect(!bench.has("a.db"))
            try await output("add a \(store) --attribute service=a=b", input: value)
            let pem = try Data(contentsOf: Locations.package.appending(path: "TestCerts/roots.pem"))
            let one: Data = pem[try #require(pem.range(of: Data("-----BEGIN".utf8), options: .backwards)).lowerBound...]
            try await output("add b \(store) --kind certificate", input: one)
            #expect(try await [output("get a \(store)"), output("get b \(store)")] == [value, one])
            #expect(try await output("list \(store)") == Data("a\nb\n".utf8))
            let json = String(
                decoding: try await output("list \(store) --attribute service=a=b --json"), as: UTF8.self)
            #expect(json.contains(#""protection" : "always""#) && !json.contains("certificate"))
            try await fails("add a \(store)", 2, "(duplicate)", input: value)
            try await fails("get a --store a.db --key-file other", 1, "(wrong-key-file)")
            try await fails("get a --store a.db", 1, "(locked)")
            try await fails("add a \(store) --group g --protection when-unlocked", 2, "(unenforceable)", input: value)
            try await fails("list \(store) --group g", 2, "(no-store)")
            try await fails("get a \(store) --protection when-unlocked", 1, "(wrong-protection)")
            #expect(try await output("get a \(store) --protection always") == value)
            try await output("delete a \(store)")
            try await fails("get a \(store)", 2, "(not-found)")
        }

        @Test func aPassphraseIsChangedAndAnExportIsImported() async throws {
            let value = Data("secret".utf8)
            // This store has no passphrase, so nothing is cached for it.
            try await output("add a --store a.db --key-file key", input: value)
            try await fails("export --store a.db --key-file key", 2, "--export-passphrase-file")
            let export: Data = try await output("export --store a.db --key-file key --export-passphrase-file key")
            let importing: String = "import --store b.db --key-file key --passphrase-file"
            try await fails("\(importing) other", 1, "(wrong-passphrase)", input: export)
            try await fails(
                "import --store b.db --passphrase-file key --fallback always", 2, "(unenforceable)", input: export)
            #expect(!bench.has("b.db"))
            try await lockingAfterwards("b.db") {
                try await output("\(importing) key", input: export)
                try await output("change-passphrase --store b.db --passphrase-file key --new-passphrase-file other")
                #expect(try await output("get a --store b.db --passphrase-file other") == value)
                try await output("update a --store b.db --key-file key --attribute k=v", input: Data("new".utf8))
                try await output(
                    "update a --store b.db --passphrase-file other --keep-value --protection when-unlocked")
                #expect(
                    try await output("get a --store b.db --passphrase-file other --protection when-unlocked")
                        == Data("new".utf8))
                #expect(try await output("list --store b.db --key-file key --attribute k=v") == Data("a\n".utf8))
                try await fails("delete a --store b.db --key-file key", 1, "(locked)")
                try await fails("update z --store b.db --key-file key", 2, "(not-found)", input: value)
            }
            try await fails("list --store b.db", 1, "(locked)")
        }

        @Test func aSalvageSaysHowManyItemsItSkipped() async throws {
            let store: String = "--store a.db --key-file key"
            try await output("add a \(store)", input: Data([65]))
            try await output("add b \(store)", input: Data(count: 100_000))
            // The long value fills the middle of the file.
            let file = try FileHandle(forUpdating: bench.folder.url.appending(path: "a.db"))
            try file.seek(toOffset: file.seekToEnd() / 2 + 100)
            try file.write(contentsOf: Data(count: 16))
            try await fails("export \(store) --export-passphrase-file key", 1, "(changed-item)")
            let export: Program.Outcome = try await run("export \(store) --export-passphrase-file key --salvage")
            #expect(export.status == 1 && export.errors.hasSuffix("salvaged: 1; damaged or lost: 1\n"))
        }

        #if TPM
            @Test(.enabled(if: SoftwareTPM.isUsable))
            func anExportNamesWhatItLeavesOutAndNeverUsesThePIN() async throws {
                let tpm = try await SoftwareTPM()
                defer { withExtendedLifetime(tpm) {} }
                let store: String = "--store a.db --tpm \(tpm.tcti) --passphrase-file key"
                try await lockingAfterwards("a.db") {
                    try await output("add a \(store) --tpm-pin --protection when-passcode-set", input: Data([65]))
                    #expect(try await output("get a \(store)") == Data([65]))
                    try await fails("export \(store)", 2, "--export-passphrase-file")
                    let export: Program.Outcome = try await run("export \(store) --export-passphrase-file other")
                    #expect(export.status == 1 && export.errors.contains("device-only: a\n"))
                    try await output("export \(store) --export-passphrase-file other --portable-only")
                }
            }
        #endif

        @Test(.enabled(if: Program.named("strace").isUsable))
        func doctorSaysWhenTheKernelRefusesItsKeyring() async throws {
            let refused: String = try await Program.at(DeviceBench.binary)
                .run(["doctor", "--tpm", bench.tcti], failing: "add_key", with: "EDOM").output
            #expect(refused.contains("warning  Kernel keyring: refused (Numerical argument"))
            let plain: String = try await bench.run("doctor").output
            #expect(plain.contains("Kernel keyring: ") && !plain.contains("Numerical argument"))
        }

        private func lockingAfterwards(_ store: String, _ body: () async throws -> Void) async throws {
            do { try await body() } catch { Issue.record(error) }
            try await output("lock --store \(store)")
        }

        /// With no `--tpm`, these commands use no TPM.
        private func run(_ line: String, input: Data = Data()) async throws -> Program.Outcome {
            try await Program.at(DeviceBench.binary).run(
                ["keychain"] + line.split(separator: " ").map(String.init), input: input, in: bench.folder.url)
        }

        @discardableResult
        private func output(_ line: String, input: Data = Data()) async throws -> Data {
            let outcome: Program.Outcome = try await run(line, input: input)
            try #require(outcome.status == 0, "\(line): \(outcome.errors)")
            return outcome.outputData
        }

        private func fails(_ line: String, _ status: Int, _ words: String, input: Data = Data()) async throws {
            let outcome: Program.Outcome = try await run(line, input: input)
            let isExpected: Bool = outcome.status == status && outcome.errors.contains(words) && outcome.output.isEmpty
            #expect(isExpected, "\(line) exited with \(outcome.status): \(outcome.errors)")
        }
    }
#endif
