import Foundation
import PinlatchSupport
import PinlatchTesting

/// PostgreSQL on 127.0.0.1, in a temporary folder. It is killed when this is dropped.
package final class PostgreSQLServer: Sendable {
    package static let program: Program = .named("postgres", orIn: programFolders)

    private static let programFolders: [String] = ["/", Locations.tools.path + "/postgresql/"].flatMap { root in
        ((try? FileManager.default.contentsOfDirectory(atPath: root + "usr/lib/postgresql")) ?? []).sorted()
            .reversed().map { root + "usr/lib/postgresql/\($0)/bin" }
    }

    package let port: Int
    package let scratch: ScratchFolder
    private let running: Locked<ChildProcess>

    /// Its one user is `pinlatch`, with no password. With an identity, it takes TLS.
    package init(showing identity: TestIdentity? = nil) async throws {
        let scratch = try ScratchFolder()
        var files = [scratch.url]
        if let identity {
            files += [
                try scratch.write("chain.pem", identity.chainPEM), try scratch.write("key.pem", identity.key.pem),
            ]
        }
        for file in files {
            chmod(file.path, file == scratch.url ? 0o700 : 0o600)
            if geteuid() == 0 { chown(file.path, 65_534, 65_534) }
        }
        let made = try await Self.start("initdb", ["-D", "data", "-U", "pinlatch", "-A", "trust", "-N"], in: scratch)
            .waitForExit()
        guard made.status == 0 else { throw TestKitError("initdb failed: \(made.errors)") }
        let (port, process) = try await ChildProcess.onFreePort(unless: "in use") {
            try Self.serve(on: $0, in: scratch)
        } isListening: {
            $0.errors.contains("ready to accept")
        }
        self.scratch = scratch
        self.port = port
        running = Locked(process)
    }

    package var connection: String { "postgresql://pinlatch@127.0.0.1:\(port)/postgres" }

    package var log: String { running.current.errors }

    /// Stops it as a crash would, with no checkpoint, and waits until it has recovered.
    package func crashAndRestart() async throws {
        running.current.signal(SIGQUIT)
        _ = try await running.current.waitForExit()
        let process = try Self.serve(on: port, in: scratch)
        running.withLock { $0 = process }
        try await process.wait(for: "it to recover") { process.errors.contains("ready to accept") ? true : nil }
    }

    private static func serve(on port: Int, in scratch: ScratchFolder) throws -> ChildProcess {
        var settings = [
            "listen_addresses=127.0.0.1", "port=\(port)", "unix_socket_directories=\(scratch.url.path)",
            "log_connections=on", "shared_buffers=16MB", "lc_messages=C",
            // These leave nothing behind when it is killed.
            "dynamic_shared_memory_type=mmap", "shared_memory_type=mmap",
        ]
        if FileManager.default.fileExists(atPath: scratch.url.path + "/key.pem") {
            settings += ["ssl=on", "ssl_cert_file=../chain.pem", "ssl_key_file=../key.pem"]
        }
        return try start("postgres", ["-D", "data"] + settings.flatMap { ["-c", $0] }, in: scratch)
    }

    /// PostgreSQL won't run as root.
    private static func start(_ name: String, _ arguments: [String], in scratch: ScratchFolder) throws -> ChildProcess {
        let program = Program.named(name, orIn: programFolders)
        guard geteuid() == 0, let path = program.path else {
            return try ChildProcess(program, arguments, in: scratch.url)
        }
        return try ChildProcess(
            .named("setpriv"), ["--reuid=65534", "--regid=65534", "--clear-groups", path] + arguments, in: scratch.url)
    }
}
