import Foundation
import PinlatchAttest
import PinlatchTestSupport
import Testing

struct SQLiteStoreTests {
    private let file: StoreFile

    init() throws { file = try StoreFile() }

    #if SQLite
        /// The first release wrote this file, and every later one must read it. It is never written again.
        private func fixture(_ name: String = "attestation.db") throws -> Data {
            try Data(contentsOf: Locations.package.appending(path: "Tests/Fixtures/Format1/\(name)"))
        }

        @Test func formatOneOpensWhole() async throws {
            try file.put(fixture())
            let store: SQLiteAttestationStore = try await file.open()
            let time = Date(timeIntervalSince1970: 1_800_000_000.5)
            let points: [DevicePublicKey] = try [
                "BGsX0fLhLEJH+Lzm5WOkQPJ3A32BLeszoPShOUXYmMKWT+NC4v4af5uO5+tKfA+eFivOM1drMV7Oy7ZAaDe/UfU=",
                "BHzyexiNA09+ilI4AwS1GsPAiWnid/IbNaYLSPxHZpl4B3dVENuO0EApPZrGn3Qw27p9reY86YIpngS3nSJ4c9E=",
            ].map { try DevicePublicKey(x963Representation: Data(base64Encoded: $0) ?? Data()) }
            let keys: [EnrolledKey] = [
                EnrolledKey(
                    id: "phone", account: "ann", kind: .appAttest, publicKey: points[0], enrolledAt: time, counter: 7,
                    receipt: Data("receipt".utf8)),
                EnrolledKey(
                    id: "server", account: "ann", kind: .tpm, publicKey: points[1], device: "chip", enrolledAt: time,
                    isRevoked: true),
            ]
            #expect(try await store.keys(ofAccount: "ann").sorted { $0.id < $1.id } == keys)
            #expect(try await store.bits(ofDevice: "chip") == DeviceBits(bit0: true, bit1: false, month: "2027-01"))
            #expect(try await !store.isRevoked(device: "chip"))
            #expect(try file.bytes == fixture())
            #expect(try await !store.spendNonce(id: Data("nonce".utf8), expiry: time))
            let kept: (state: Data, expiry: Date)? = try await store.spendChallenge(id: Data("challenge".utf8))
            #expect(kept?.state == Data("state".utf8) && kept?.expiry == time)

            // A write has upgraded the file. All counters up to the stored one count as spent.
            #expect(try file.bytes[63] == 2)
            #expect(try await file.open().keys(ofAccount: "ann").sorted { $0.id < $1.id } == keys)
            for (counter, passes) in [(6, false), (7, false), (9, true), (8, true), (6, false)] as [(UInt32, Bool)] {
                #expect(try await store.spendCounter(counter, ofKey: "phone") == passes)
            }
        }

        /// It is format 1's file, after the counter 10 was spent and the device revoked.
        @Test func formatTwoOpensWhole() async throws {
            try file.put(Data(contentsOf: Locations.package.appending(path: "Tests/Fixtures/Format2/attestation.db")))
            let store = try await file.open()
            #expect(try await store.keys(after: nil).map(\.counter) == [10, 0])
            #expect(try await store.isRevoked(device: "chip"))
            for (counter, passes) in [(7, false), (10, false), (9, true)] as [(UInt32, Bool)] {
                #expect(try await store.spendCounter(counter, ofKey: "phone") == passes)
            }
        }

        @Test(arguments: ["nonce", "challenge", "counter", "bind"])
        func ofAHundredAttemptsFromTwoProcessesOneWins(mode: String) async throws {
            var words: [String] = [mode, "x"]
            // For a nonce and a key, the peers also race to make the file.
            switch mode {
            case "challenge": try await file.open().addChallenge(id: Data("x".utf8), state: Data(), expiry: Date())
            case "bind": words[1] = try await StoreFile.key("x").publicKey.pemRepresentation
            case "counter":
                #expect(try await file.open().bind(StoreFile.key("x")))
                words.append("5")
            default: break
            }
            #expect(try await file.race(words) == ["won": 1, "lost": 99])
            #expect(try await file.race(words) == ["lost": 100])
        }

        @Test func aFileThatIsRefusedIsLeftAsItIs() async throws {
            let good: Data = try fixture()
            func changed(_ offset: Int, to byte: UInt8) -> Data { good.prefix(offset) + [byte] + good[(offset + 1)...] }
            let indexed: Int = try #require(good.range(of: Data("phone".utf8), options: .backwards)).lowerBound
            let cases: [(Data, SQLiteStoreError.Code?)] = [
                (good, nil), (changed(63, to: 3), .newerFormat), (changed(63, to: 0), .damaged),
                (try fixture("keychain.db"), .unknownFormat), (Data("notes".utf8), .unknownFormat),
                (Data(), .truncated), (good.prefix(50), .truncated), (good.prefix(8192), .truncated),
                (good.dropLast(), .truncated), (changed(4096, to: 0xff), .damaged),
                (changed(indexed, to: 0x71), .damaged),
            ]
            for (bytes, code) in cases {
                try file.put(bytes)
                #expect(try await StoreFile.failure { _ = try await file.open() } == code)
                #expect(try file.bytes == bytes)
                #expect(try FileManager.default.contentsOfDirectory(atPath: file.folder.url.path).count == 1)
            }
        }

        @Test(arguments: ["DROP INDEX nonces_by_expiry", "DROP TABLE devices"])
        func aChangedSchemaIsRefused(sql: String) async throws {
            try file.put(fixture())
            try await file.run(sql)
            #expect(try await StoreFile.failure { _ = try await file.open() } == .damaged)
        }

        @Test func aDamagedRowIsAnErrorAndIsNotRewritten() async throws {
            let edits: [String] = [
                "keys SET revoked = 0", "keys SET counter = -1", "keys SET counter = 'x'", "keys SET account = 'bob'",
                "keys SET public_key = x'04' WHERE id = 'server'", "keys SET device = NULL", "keys SET checksum = 1",
                "devices SET bit0 = 0", "challenges SET state = x''", "challenges SET expiry = 'soon'",
            ]
            for edit in edits {
                try file.put(fixture())
                try await file.run("UPDATE \(edit)")
                let (store, before): (SQLiteAttestationStore, Data) = (try await file.open(), try file.bytes)
                let calls: [(table: String, call: () async throws -> Void)] = [
                    ("keys", { _ = try await store.key(id: "server") }),
                    ("keys", { _ = try await store.spendCounter(9, ofKey: "server") }),
                    ("keys", { _ = try await store.setReceipt(ofKey: "server", to: Data()) }),
                    ("devices", { _ = try await store.bits(ofDevice: "chip") }),
                    ("devices", { try await store.setBits(ofDevice: "chip", bit0: nil, bit1: true, month: "") }),
                    ("challenges", { _ = try await store.spendChallenge(id: Data("challenge".utf8)) }),
                ]
                for (table, call) in calls where edit.hasPrefix(table) {
                    #expect(try await StoreFile.failure(of: call) == .damaged, "\(edit)")
                }
                #expect(try file.bytes == before)
            }
        }

        @Test func aBadPlaceOrValueIsNamed() async throws {
            let store: SQLiteAttestationStore = try await file.open()
            let (large, never): (Data, Date) = (Data(count: 1 << 20 + 1), Date(timeIntervalSince1970: .nan))
            let (lost, web): (URL, URL?) = (file.url.appending(path: "x"), URL(string: "https://store.test/a"))
            let calls: [(SQLiteStoreError.Code?, () async throws -> Void)] = [
                (nil, { try await store.addChallenge(id: Data(), state: large.dropLast(), expiry: Date()) }),
                (.badArgument, { try await store.addChallenge(id: Data(), state: large, expiry: Date()) }),
                (.badArgument, { _ = try await store.spendNonce(id: Data(), expiry: never) }),
                (.file, { _ = try await SQLiteAttestationStore(at: lost) }),
                (.file, { _ = try await SQLiteAttestationStore(at: #require(web)) }),
            ]
            for (code, call) in calls { #expect(try await StoreFile.failure(of: call) == code) }
            try file.put(file.bytes, mode: 0o644)
            #expect(try await StoreFile.failure { _ = try await file.open() } == .exposed)
            try FileManager.default.removeItem(at: file.url)
            #expect(try await StoreFile.failure { _ = try await store.spendNonce(id: Data(), expiry: Date()) } == .file)
        }
    #else
        @Test func withoutTheTraitNoStoreIsMade() async throws {
            #expect(try await StoreFile.failure { _ = try await file.open() } == .unavailable)
            #expect(!FileManager.default.fileExists(atPath: file.url.path))
        }
    #endif
}
