import Foundation
import PinlatchTesting

/// `mitmdump` as a CONNECT proxy on 127.0.0.1, with a CA of its own making. It is killed when this is dropped.
///
/// It takes every host to be 127.0.0.1, so it looks no name up and never leaves this machine.
package final class Mitmproxy: Sendable {
    /// A request that it decrypted.
    package struct Request: Decodable, Sendable {
        package let method: String
        package let target: String
        /// By lower-case name.
        package let headers: [String: String]
        package let body: String
    }

    package let port: Int
    /// The URL to give a client as its proxy.
    package let url: URL
    /// The root of its forgeries.
    package let authority: X509Certificate
    package let process: ChildProcess
    private let scratch: ScratchFolder

    /// Starts the proxy and waits until it listens. It verifies real servers against `upstreamRoots`.
    package init(upstreamRoots: [X509Certificate]) async throws {
        let scratch = try ScratchFolder()
        try scratch.write("roots.pem", upstreamRoots.map(\.pem).joined())
        try scratch.write("addon.py", Self.addon)
        let settings: [String] = [
            "confdir=state", "ssl_verify_upstream_trusted_ca=roots.pem", "connection_strategy=lazy",
            "upstream_cert=false", "onboarding=false",
        ]
        self.scratch = scratch
        process = try ChildProcess(
            .mitmdump,
            ["--listen-host", "127.0.0.1", "--listen-port", "0", "-s", "addon.py"]
                + settings.flatMap { ["--set", $0] },
            environment: ["PYTHONUNBUFFERED": "1"], in: scratch.url)
        port = try await process.wait(for: "it to listen", timeLimit: .seconds(120)) {
            try (scratch.records(in: "port") as [Int]).first
        }
        url = try URL(scheme: "http", host: "127.0.0.1", port: port, path: "")
        authority = try X509Certificate(contentsOf: scratch.url.appending(path: "state/mitmproxy-ca-cert.pem"))
    }

    /// What it captured. Each request is here before it is passed on.
    package var requests: [Request] {
        get throws { try scratch.records(in: "requests") }
    }

    /// Waits until `count` clients have broken off their handshakes, as one does that refuses the forgery.
    package func waitForRefusals(_ count: Int) async throws {
        try await process.wait(for: "\(count) refusals") {
            try (scratch.records(in: "refusals") as [String]).count >= count ? true : nil
        }
    }

    package func stop() { process.stop() }

    private static let addon: String = """
        import json
        from mitmproxy import ctx

        def record(name, value):
            with open(name, "a") as file:
                file.write(json.dumps(value) + "\\n")

        def running():
            record("port", ctx.master.addons.get("proxyserver").listen_addrs()[0][1])

        def server_connect(data):
            data.server.sni = data.server.sni or data.server.address[0]
            data.server.address = ("127.0.0.1", data.server.address[1])

        def tls_failed_client(data):
            record("refusals", data.conn.error or "")

        def request(flow):
            seen = flow.request
            record("requests", {
                "method": seen.method, "target": seen.path,
                "headers": {name.lower(): value for name, value in seen.headers.items()},
                "body": (seen.raw_content or b"").decode(errors="replace"),
            })

        """
}
