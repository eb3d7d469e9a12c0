import Foundation
import PinlatchTesting

/// `openssl s_server` on 127.0.0.1, at security level 0. It is killed when this is dropped.
///
/// It serves one connection at a time, and answers each request with `ok`.
package final class OpenSSLServer: Sendable {
    package let port: Int
    package let process: ChildProcess
    private let scratch: ScratchFolder
    private let responder: Task<Void, any Error>

    /// Starts the server and waits until it listens. `ciphers` is a cipher list for TLS 1.2 and below.
    package init(
        identity: TestIdentity, versions: ClosedRange<TLSProtocolVersion> = .tls12 ... .tls13,
        ciphers: String = "DEFAULT",
        arguments: [String] = []
    ) async throws {
        scratch = try ScratchFolder()
        var options: [String] = [
            "s_server", "-accept", "127.0.0.1:0", "-cipher", ciphers + ":@SECLEVEL=0",
            "-min_protocol", Self.name(of: versions.lowerBound), "-max_protocol", Self.name(of: versions.upperBound),
            "-cert", try scratch.write("leaf.pem", identity.certificate.pem).path,
            "-key", try scratch.write("key.pem", identity.key.pem).path,
        ]
        if identity.chain.count > 1 {
            options += [
                "-cert_chain", try scratch.write("chain.pem", identity.chain.dropFirst().map(\.pem).joined()).path,
            ]
        }

        // With -www it would answer by itself, but show nothing of the request. Without, it prints what it receives and
        // sends what it reads.
        let pipe: URL = scratch.url.appending(path: "replies")
        guard mkfifo(pipe.path, 0o600) == 0, case let descriptor = open(pipe.path, O_RDWR | O_CLOEXEC), descriptor >= 0
        else { throw TestKitError("can't make a pipe for openssl s_server") }
        let replies = FileHandle(fileDescriptor: descriptor, closeOnDealloc: true)
        let process = try ChildProcess(.openssl, options + arguments, inputFile: pipe)
        self.process = process
        port = try await process.wait(for: "it to listen") {
            process.output.firstMatch(of: /ACCEPT 127\.0\.0\.1:(\d+)\n/).flatMap { Int($0.1) }
        }
        responder = Task {
            for answered in 0... {
                try await process.wait(for: "a request", timeLimit: .seconds(3600)) {
                    Self.heads(in: process.output).dropFirst(answered).first
                }
                try replies.write(
                    contentsOf: Data("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: 2\r\n\r\nok".utf8))
            }
        }
    }

    deinit { stop() }

    package func url(host: String = "127.0.0.1", path: String = "/") throws -> URL {
        try URL(scheme: "https", host: host, port: port, path: path)
    }

    /// The request line and headers of each request. Each is here before its reply is sent.
    package var requests: [String] { Self.heads(in: process.output) }

    package func stop() {
        responder.cancel()
        process.stop()
    }

    /// The server's own remarks are in the same output, but only HTTP's lines end in CRLF.
    private static func heads(in output: String) -> [String] {
        output.components(separatedBy: "\r\n\r\n").dropLast().compactMap { part in
            let head: Substring? = part.split(separator: "\n").last
            return head?.contains(" HTTP/1.") == true ? head.map(String.init) : nil
        }
    }

    private static func name(of version: TLSProtocolVersion) -> String {
        version == .tls10 ? "TLSv1" : "TLSv\(version)"
    }
}
