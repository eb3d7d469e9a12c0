import Foundation
import Pinlatch
import PinlatchSupport
import PinlatchTestSupport
import PinlatchTesting
import Testing

/// `fetch`'s stored updates, where real processes can be killed, starved of disk and raced.
struct StateTests {
    private let bench: Bench
    private let key: UpdateSigningKey
    private let server: TestServer
    /// Each request for an update takes the first, and the last stays.
    private let queue: Locked<[Data]>

    init() async throws {
        let queue = Locked<[Data]>([])
        (bench, key, self.queue) = (try Bench(), try UpdateSigningKey(), queue)
        server = try TestServer(identity: bench.identity) { request in
            guard request.path == "/update" else { return .ok }
            let next: Data? = queue.withLock { $0.count > 1 ? $0.removeFirst() : $0.first }
            return next.map { TestResponse(body: $0) } ?? TestResponse(status: 404)
        }
        try bench.folder.write("app.plist", plist(serial: 1, pin: TestKey().hash))
        #expect(try await bench.shell(command).status == 1)
        try serve(2)
        #expect(try await bench.shell(command).output == "ok")
    }

    @Test func aWriteThatFailsLeavesTheOldCopyAndTheNewUpdateInForce() async throws {
        try serve(3)
        let outcome: Program.Outcome = try await bench.shell("trap '' XFSZ; ulimit -f 2; " + command + " 2>&1 | cat")
        #expect(outcome.output.contains("update-not-stored") && outcome.output.contains("serial 3 is in force"))
        #expect(try storedSerial() == 2 && stateFiles() == ["lock", "update"])
    }

    /// strace kills the writer on entering a system call. With a limit on the file's size, `unlink` follows half a draft.
    @Test(.enabled(if: Program.named("strace").isUsable))
    func aKillAtAnyPointOfTheWriteLeavesTheOldCopy() async throws {
        try serve(3)
        for (call, blocks) in [
            ("unlink", "4"), ("flock", "unlimited"), ("fchmod", "unlimited"), ("fsync", "unlimited"),
            ("rename", "unlimited"),
        ] {
            let killer: String = "strace -f -qq -o /dev/null -e trace=/^\(call) -e inject=/^\(call):signal=KILL"
            let outcome: Program.Outcome = try await bench.shell(
                "(ulimit -f \(blocks); \(killer) \(command); echo $?) 2>&1 | cat")
            #expect(outcome.output.hasSuffix("\(128 + SIGKILL)\n"), "\(call)")
            #expect(try storedSerial() == 2 && stateFiles().count == 3, "\(call)")
        }
        #expect(try await bench.shell(command).status == 0)
        #expect(try storedSerial() == 3 && stateFiles() == ["lock", "update"])
    }

    @Test func ofProcessesThatRaceTheHighestSerialIsKept() async throws {
        try serve(9, 8, 7, 6, 5, 4)
        let outcome: Program.Outcome = try await bench.shell("for i in 1 2 3 4 5 6; do \(command) & done; wait")
        #expect(outcome.output == String(repeating: "ok", count: 6))
        #expect(try storedSerial() == 9)
    }

    @Test(arguments: ["STATE_DIRECTORY=$PWD/own", "XDG_STATE_HOME=$PWD/own", "XDG_STATE_HOME= HOME=$PWD/own"])
    func updatesAreTakenAndKeptByDefault(setting: String) async throws {
        #expect(try await bench.shell("\(setting) \(bareCommand)").output == "ok")
        try serve()
        #expect(try await bench.shell("\(setting) \(bareCommand)").output == "ok")
        for judgeOfTheFile in [
            bareCommand + " --no-updates",
            "pinlatch verify --host \(Bench.host) --chain chain.pem --policy app.plist --roots roots.pem",
        ] {
            let outcome = try await bench.shell("\(setting) \(judgeOfTheFile)")
            #expect(outcome.status == 1 && outcome.errors.contains("pin-mismatch"))
        }
    }

    @Test func aSilentUpdateServerIsGivenUpOnWithinTheTimeLimit() async throws {
        let silent = try SilentServer()
        let text = String(decoding: try plist(serial: 1, pin: bench.identity.key.hash), as: UTF8.self)
        try bench.folder.write(
            "app.plist", text.replacing(bench.url(server, "/update"), with: silent.url().absoluteString))
        let outcome = try await bench.shell(bareCommand + " -m 3")
        #expect(outcome.output == "ok" && outcome.errors.contains("total time limit"), "\(outcome.errors)")
    }

    @Test func withNoFolderTheCommandRunsAndSaysSo() async throws {
        let outcome = try await bench.shell("unset XDG_STATE_HOME HOME; " + bareCommand)
        #expect(outcome.output == "ok" && outcome.errors.contains("updates can't be stored"))
    }

    /// strace fails the calls that name one path, as the kernel would for a program that is out of descriptors, or for
    /// one under systemd's `ProtectHome`.
    @Test(.enabled(if: Program.named("strace").isUsable))
    func anUnreadableUpdateStopsTheCommandButAnUnreachableHomeDoesNot() async throws {
        let folder = "$(echo $PWD/state/pinlatch-*)"
        let tracer = "XDG_STATE_HOME=$PWD/state strace -f -qq -o /dev/null -P \(folder)/update"
        let starved = try await bench.shell("\(tracer) -e inject=openat:error=EMFILE \(bareCommand)")
        #expect(starved.status == 2 && starved.errors.contains("Too many open files") && starved.output.isEmpty)
        let shut = try await bench.shell("\(tracer) -P \(folder) -e inject=%file:error=EACCES \(bareCommand)")
        #expect(shut.output == "ok" && shut.errors.contains("updates can't be stored"), "\(shut.errors)")
    }

    private var command: String { bareCommand + " --state state" }

    private var bareCommand: String {
        "pinlatch fetch \(bench.url(server)) --policy app.plist --roots roots.pem "
            + bench.route(to: server).joined(separator: " ")
    }

    private func serve(_ serials: Int...) throws {
        let updates: [Data] = try serials.map { try key.sign(plist: plist(serial: $0, pin: bench.identity.key.hash)) }
        queue.withLock { $0 = updates }
    }

    /// The blocked keys make it long enough to be cut at several points.
    private func plist(serial: Int, pin: SPKIHash) throws -> Data {
        let blocked: String = try (1...150).map { _ in "<string>\(try TestKey().hash)</string>" }.joined()
        let source: String =
            "<key>URL</key><string>\(bench.url(server, "/update"))</string><key>SigningKeys</key><array><string>\(key.publicKey)</string></array>"
        let own: String =
            "<key>Serial</key><integer>\(serial)</integer><key>Expires</key><date>\((Date() + 86_400).timestamp)</date>"
            + "<key>BlockedKeys</key><array>\(blocked)</array>" + Bench.dictionary("Updates", source)
            + Bench.dictionary("Domains", Bench.dictionary(Bench.host, Bench.pins(pin)))
        return Data("<plist><dict>\(Bench.dictionary("Pinlatch", own))</dict></plist>".utf8)
    }

    private func storedSerial() throws -> Int {
        var configuration = ClientConfiguration()
        configuration.updates = UpdateSettings(stateFolder: bench.folder.url.appending(path: "state"), interval: nil)
        let policy = try TransportPolicy(contentsOf: bench.folder.url.appending(path: "app.plist"))
        return try PinnedClient(policy: policy, configuration: configuration).policy.serial
    }

    private func stateFiles() throws -> [String] {
        try FileManager.default.subpathsOfDirectory(atPath: bench.folder.url.appending(path: "state").path)
            .compactMap { $0.split(separator: "/").dropFirst().first.map(String.init) }.sorted()
    }
}
