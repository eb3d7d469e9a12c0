import Foundation
import PinlatchAttest
import PinlatchSQLite
import PinlatchTestSupport
import Testing

/// A place for a SQLite store, which is removed when this is dropped.
struct StoreFile {
    let folder: ScratchFolder
    var url: URL { folder.url.appending(path: "attestation.db") }
    var bytes: Data { get throws { try Data(contentsOf: url) } }

    init() throws { folder = try ScratchFolder() }

    func open() async throws -> SQLiteAttestationStore { try await SQLiteAttestationStore(at: url) }

    func put(_ bytes: Data, mode: Int = 0o600) throws {
        try bytes.write(to: url)
        try FileManager.default.setAttributes([.posixPermissions: mode], ofItemAtPath: url.path)
    }

    /// Runs a statement behind the store's back.
    func run(_ sql: String) async throws {
        let database = try await SQLiteDatabase(
            at: url.path, format: .attestationStore, createsIfMissing: false)
        _ = try await database.write { try $0.rows(sql) }
    }

    /// Counts the outcomes of 50 attempts from each process. Tests/Device/PinlatchAttestPeer has the modes.
    func race(_ mode: [String], on database: String? = nil, peers count: Int = 2) async throws -> [String: Int] {
        let program = URL(filePath: "/proc/self/exe").resolvingSymlinksInPath().deletingLastPathComponent()
            .appending(path: "PinlatchAttestPeer")
        let peers: [ChildProcess] = try (0..<count).map { _ in
            try ChildProcess(.at(program), [database ?? url.path, url.path + ".go", "50"] + mode)
        }
        for peer in peers { try await peer.wait(for: "its start") { peer.output.isEmpty ? nil : true } }
        let signal: URL = try folder.write("attestation.db.go", "")
        var counts: [String: Int] = [:]
        for peer in peers {
            let outcome: Program.Outcome = try await peer.waitForExit()
            #expect(outcome.status == 0, "\(outcome.errors)")
            for line in outcome.output.split(separator: "\n").dropFirst() { counts[String(line), default: 0] += 1 }
        }
        try FileManager.default.removeItem(at: signal)
        return counts
    }

    /// Nil if `body` succeeds.
    static func failure(of body: () async throws -> Void) async throws -> SQLiteStoreError.Code? {
        do { try await body() } catch let error as SQLiteStoreError { return error.code }
        return nil
    }

    /// A new key, or the public key of another under a new name.
    static func key(_ id: String, account: String = "ann", sharing other: EnrolledKey? = nil) async throws
        -> EnrolledKey
    {
        let fresh: DevicePublicKey = try await DeviceKey.generate(in: .software).publicKey
        return EnrolledKey(
            id: id, account: account, kind: .appAttest, publicKey: other?.publicKey ?? fresh, enrolledAt: Date())
    }
}
