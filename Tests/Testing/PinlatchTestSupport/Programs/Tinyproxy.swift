import Foundation
import PinlatchTesting

/// tinyproxy on 127.0.0.1. It is killed when this is dropped.
///
/// It turns down every host but 127.0.0.1, so it looks no name up and never leaves this machine.
package final class Tinyproxy: Sendable {
    package let port: Int
    /// The URL to give a client as its proxy. It holds no credentials.
    package let url: URL
    package let process: ChildProcess
    private let scratch: ScratchFolder

    /// Starts the proxy and waits until it listens. Its configuration takes only letters, digits and `-._` in credentials.
    package init(credentials: (user: String, password: String)? = nil) async throws {
        let scratch = try ScratchFolder()
        let hosts: URL = try scratch.write("hosts", "^127[.]0[.]0[.]1$\n")
        self.scratch = scratch
        (port, process) = try await ChildProcess.onFreePort(unless: "Could not create listening sockets") { port in
            let file: URL = try scratch.write(
                "tinyproxy.conf",
                """
                Port \(port)
                Listen 127.0.0.1
                Bind 127.0.0.1
                Allow 127.0.0.1
                Timeout 60
                LogLevel Info
                Filter "\(hosts.path)"
                FilterDefaultDeny Yes
                \(credentials.map { "BasicAuth \($0.user) \($0.password)" } ?? "")

                """)
            return try ChildProcess(.tinyproxy, ["-d", "-c", file.path])
        } isListening: {
            $0.output.contains("Accepting connections")
        }
        url = try URL(scheme: "http", host: "127.0.0.1", port: port, path: "")
    }

    /// The request lines that it has read, such as `CONNECT 127.0.0.1:443 HTTP/1.1`. Each is here before it is served.
    package var requests: [String] {
        process.output.split(separator: "\n").filter { $0.contains("Request (file descriptor") }
            .compactMap { $0.split(separator: "): ", maxSplits: 1).last.map(String.init) }
    }
}
