import Foundation
import PinlatchSupport
import PinlatchTesting

/// microsocks, a SOCKS5 server, on 127.0.0.1. It is killed when this is dropped.
package final class Microsocks: Sendable {
    package static let program: Program = .named("microsocks")

    package let port: Int
    private let process: ChildProcess

    /// Starts the server and waits until it listens.
    package init(credentials: (user: String, password: String)? = nil) async throws {
        let login = credentials.map { ["-u", $0.user, "-P", $0.password] } ?? []
        var chosen = 0
        (port, process) = try await ChildProcess.onFreePort(unless: "server_setup") { port in
            chosen = port
            return try ChildProcess(Self.program, ["-i", "127.0.0.1", "-b", "127.0.0.1", "-p", "\(port)"] + login)
        } isListening: { _ in
            // It prints nothing when it is ready, so look for its socket in the kernel's table. State 0A is LISTEN.
            let table = (try? Data(readingFile: URL(filePath: "/proc/net/tcp"), limit: 64 << 20)) ?? Data()
            return String(decoding: table, as: UTF8.self).contains(String(format: ":%04X 00000000:0000 0A", chosen))
        }
    }

    /// What it has connected to, such as `localhost:443`, as the client named it.
    package var targets: [String] {
        process.errors.split(separator: "\n").compactMap {
            $0.split(separator: "connected to ").dropFirst().first.map(String.init)
        }
    }
}
