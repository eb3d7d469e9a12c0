import Foundation
import PinlatchTesting

/// nginx on 127.0.0.1, as one process in a scratch prefix. It is killed when this is dropped.
package final class Nginx: Sendable {
    /// A line of the access log.
    package struct Request: Decodable, Sendable {
        package let method: String
        package let target: String
        /// `HTTP/1.1` or `HTTP/2.0`.
        package let httpVersion: String
        /// Such as `TLSv1.3`.
        package let tlsVersion: String
        package let serverName: String
        package let authorization: String
        /// The same for requests that shared a connection.
        package let connection: Int
        package let status: Int
    }

    package let port: Int
    package let process: ChildProcess
    private let scratch: ScratchFolder

    /// Starts nginx and waits until it listens.
    ///
    /// Without a `root`, files come from a folder whose index page is `ok`. `configuration` goes in the server block.
    package init(
        identity: TestIdentity, http2: Bool = true, versions: [TLSProtocolVersion] = [.tls12, .tls13],
        root: URL? = nil, port fixedPort: Int? = nil, configuration: String = ""
    ) async throws {
        let scratch = try ScratchFolder()
        try scratch.write("chain.pem", identity.chainPEM)
        try scratch.write("key.pem", identity.key.pem)
        try scratch.write("html/index.html", "ok")
        let http2Setting: String =
            if !http2 { "" } else if try await Self.hasHTTP2Directive() { "; http2 on" } else { " http2" }
        let protocols: String = versions.map { $0 == .tls10 ? "TLSv1" : "TLSv\($0)" }.joined(separator: " ")
        self.scratch = scratch
        let started: (port: Int, process: ChildProcess) = try await Self.start(in: scratch, on: fixedPort) { port in
            """
            listen 127.0.0.1:\(port) ssl\(http2Setting);
            ssl_protocols \(protocols);
            root "\(root?.path ?? "html")";
            \(configuration)
            """
        }
        (port, process) = (fixedPort ?? started.port, started.process)
    }

    package func url(host: String = "127.0.0.1", path: String = "/") throws -> URL {
        try URL(scheme: "https", host: host, port: port, path: path)
    }

    /// nginx logs a request after it replies, so a client that was just answered should use `waitForRequests`.
    package var requests: [Request] {
        get throws { try scratch.records(in: "access.log") }
    }

    @discardableResult
    package func waitForRequests(_ count: Int) async throws -> [Request] {
        try await process.wait(for: "\(count) requests") { try requests.count >= count ? requests : nil }
    }

    package func stop() { process.stop() }

    /// nginx writes its pid file only once it listens.
    private static func start(in scratch: ScratchFolder, on fixedPort: Int?, server: (Int) -> String) async throws -> (
        Int, ChildProcess
    ) {
        try await ChildProcess.onFreePort(unless: "Address already in use") { freePort in
            let port: Int = fixedPort ?? freePort
            let file: URL = try scratch.write("nginx.conf", configuration(server: server(port)))
            return try ChildProcess(.nginx, ["-p", scratch.url.path + "/", "-c", file.path, "-e", "stderr"])
        } isListening: { _ in
            !scratch.text(of: "nginx.pid").isEmpty
        }
    }

    /// Without a master process nginx keeps its user, so it can read the private scratch folder under root too.
    private static func configuration(server: String) -> String {
        """
        daemon off;
        master_process off;
        pid nginx.pid;
        error_log stderr info;
        events { worker_connections 1024; }
        http {
            \(["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map { "\($0)_temp_path \($0);" }.joined(separator: " "))
            log_format record escape=json
                '{"method":"$request_method","target":"$request_uri","httpVersion":"$server_protocol",'
                '"tlsVersion":"$ssl_protocol","serverName":"$ssl_server_name","authorization":"$http_authorization",'
                '"connection":$connection,"status":$status}';
            access_log access.log record;
            ssl_certificate chain.pem;
            ssl_certificate_key key.pem;
            server {
                \(server)
            }
        }
        """
    }

    /// From 1.25.1, `http2` is a directive and no longer a parameter of `listen`.
    private static func hasHTTP2Directive() async throws -> Bool {
        let banner: String = try await Program.nginx.run(["-v"]).errors
        let version: [Int] = banner.drop { $0 != "/" }.split { !$0.isNumber }.prefix(3).compactMap { Int($0) }
        return !version.lexicographicallyPrecedes([1, 25, 1])
    }
}
