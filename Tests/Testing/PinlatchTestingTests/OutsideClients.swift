import Foundation
import PinlatchTestSupport
import PinlatchTesting

/// Runs curl, trusting only `roots`. Whatever the URL's host, the connection goes to 127.0.0.1, or to the proxy.
func curl(
    _ url: URL, trusting roots: [X509Certificate] = [], proxy: URL? = nil, _ options: [String] = [],
    input: Data = Data()
) async throws -> Program.Outcome {
    let scratch = try ScratchFolder()
    defer { withExtendedLifetime(scratch) {} }
    let file: URL = try scratch.write("roots.pem", roots.map(\.pem).joined())
    let route: [String] = proxy.map { ["--proxy", $0.absoluteString] } ?? ["--connect-to", "::127.0.0.1:"]
    return try await Program.curl.run(
        ["-q", "-sS", "--cacert", file.path, "--capath", scratch.url.path] + route + options + [url.absoluteString],
        input: input)
}

/// Sends `request` with `openssl s_client`, which takes any key and suite, and reads until the server closes.
func openSSLClient(
    port: Int, _ options: [String] = [], request: String = "GET / HTTP/1.0\r\n\r\n"
) async throws -> Program.Outcome {
    try await Program.openssl.run(
        ["s_client", "-connect", "127.0.0.1:\(port)", "-ign_eof", "-cipher", "ALL:eNULL:@SECLEVEL=0"] + options,
        input: Data(request.utf8))
}

let hasOutsideClients: Bool = Program.curl.isUsable && Program.openssl.isUsable
