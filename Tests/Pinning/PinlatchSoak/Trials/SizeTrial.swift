import Foundation
import Pinlatch
import PinlatchSupport
import PinlatchTestSupport
import PinlatchTesting

/// Moves a large body over each HTTP version. The server is in this process, so its memory counts too.
struct SizeTrial {
    private static let limit: Int = 80_000_000

    let mebibytes: Int
    let watchdog: Watchdog

    func upload() async throws {
        try await measure("upload", reply: .ok) { client, server in
            let remaining = Locked<Range<Int>>(0..<mebibytes * 16)
            // Each piece is new memory, so a client that read ahead would show.
            let pieces = AsyncStream<Data> {
                remaining.withLock { $0.popFirst() }.map { Data(repeating: UInt8($0 & 255), count: 64 << 10) }
            }
            var request = try PinnedRequest(
                server.url(host: Site.host), method: .post, body: .stream(pieces))
            request.onProgress = { [watchdog] _ in watchdog.noteProgress() }
            return (try await client.send(request).httpVersion, server.requests.first?.bodyByteCount)
        }
    }

    func download() async throws {
        let folder = try ScratchFolder()
        try await measure("download", reply: .generated(byteCount: mebibytes << 20)) { client, server in
            let file: URL = folder.url.appending(path: "body")
            defer { unlink(file.path) }
            var request = try PinnedRequest(server.url(host: Site.host))
            request.onProgress = { [watchdog] _ in watchdog.noteProgress() }
            return (try await client.download(request, to: file).httpVersion, stat.of(file.path)?.st_size)
        }
    }

    private func measure(
        _ name: String, reply: TestResponse,
        transfer: (PinnedClient, TestServer) async throws -> (version: String, byteCount: Int?)
    ) async throws {
        let site = try Site()
        for version in ["1.1", "2"] {
            let server = try TestServer(
                identity: site.identity, allowsHTTP2: version == "2", uploads: .discard, address: site.address
            ) { _ in reply }
            let moved: (version: String, byteCount: Int?) = try await transfer(site.client(), server)
            try require(moved == (version, mebibytes << 20), "the \(name) on HTTP/\(version) came to \(moved)")
        }
        let peak: Int = try Footprint().peakResident
        try require(peak < Self.limit, "the \(name) took \(peak / 1_000_000) MB")
        say("\(name) passed: \(mebibytes) MiB on each HTTP version, peak resident \(peak / 1_000_000) MB")
    }
}
