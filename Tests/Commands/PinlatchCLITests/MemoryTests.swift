import Foundation
import PinlatchSupport
import PinlatchTestSupport
import Testing

/// Moves 1 GiB between `pinlatch fetch` and nginx, and reads the client's peak resident memory from the kernel.
@Suite(.serialized, .enabled(if: Program.nginx.isUsable))
struct MemoryTests {
    private static let size: Int = 1 << 30
    private static let limit: Int = 80_000_000

    let bench: Bench

    init() throws {
        bench = try Bench()
        try #require(truncate(bench.folder.write("site/large", "").path, Self.size) == 0)
    }

    @Test func aDownloadWithASlowReader() async throws {
        let nginx: Nginx = try await serve()
        try #require(mkfifo(bench.folder.url.path + "/pipe", 0o600) == 0)
        // Each pause is long enough for the server to send far more than the limit.
        let script: String = "(sleep 1; head -c 500M; sleep 1; cat) < pipe | wc -c"
        let reader = try ChildProcess(.named("sh"), ["-c", script], in: bench.folder.url)
        try await measure("download", nginx, path: "/large", ["-o", "pipe"])
        #expect(try await reader.waitForExit().output == "\(Self.size)\n")
    }

    @Test func anUploadToASlowPeer() async throws {
        let nginx: Nginx = try await serve()
        let stalls = Task<Void, any Error> {
            defer { nginx.process.signal(SIGCONT) }
            for _ in 1...3 {
                try await Task.sleep(for: .milliseconds(400))
                nginx.process.signal(SIGSTOP)
                try await Task.sleep(for: .milliseconds(600))
                nginx.process.signal(SIGCONT)
            }
        }
        defer { stalls.cancel() }
        try await measure("upload", nginx, path: "/copy", ["-X", "PUT", "-d", "@site/large"])
        #expect(stat.of(bench.folder.url.path + "/site/copy")?.st_size == Self.size)
    }

    private func serve() async throws -> Nginx {
        try await Nginx(
            identity: bench.identity, root: bench.folder.url.appending(path: "site"),
            configuration: "dav_methods PUT; client_max_body_size 0; client_body_buffer_size 1m;")
    }

    private func measure(_ name: String, _ nginx: Nginx, path: String, _ flags: [String])
        async throws
    {
        let fetch = try ChildProcess(
            .at(Bench.binary),
            [
                "fetch", try nginx.url(host: Bench.host, path: path).absoluteString, "--fail", "--policy",
                "right.plist",
                "--roots", "roots.pem", "--resolve", "\(Bench.host):\(nginx.port):127.0.0.1",
            ] + flags, in: bench.folder.url)
        var peak: Int = 0
        let status: Int = try await fetch.wait(for: "its exit", timeLimit: .seconds(180)) {
            peak = max(peak, Self.highWaterMark(of: fetch.id) ?? 0)
            return fetch.status
        }
        try #require(status == 0, "\(fetch.errors)")
        #expect(try await nginx.waitForRequests(1).map(\.httpVersion) == ["HTTP/1.1"])
        #expect((1..<Self.limit).contains(peak))
        print("1 GiB \(name): peak \(peak / 1_000_000) MB")
    }

    /// Nil once the process has ended.
    private static func highWaterMark(of process: Int32) -> Int? {
        guard let status = try? Data(readingFile: URL(filePath: "/proc/\(process)/status")) else { return nil }
        return String(decoding: status, as: UTF8.self).firstMatch(of: #/VmHWM:\s*(\d+) kB/#)
            .flatMap { Int($0.1) }.map { $0 << 10 }
    }
}
