import FoundationEssentials
import Glibc
import Pinlatch

/// The work on streams and WebSockets, against Peers/streams.go.
struct StreamLoad {
    let client: PinnedClient
    let url: URL
    let size: Int

    func receive(pausing: Bool = false) async throws {
        let stream: PinnedStream = try await connect("R")
        var count: Int = 0
        for try await chunk in stream {
            let before: Int = count
            count += chunk.count
            guard pausing, count >> 26 != before >> 26 else { continue }
            try await Task.sleep(for: .milliseconds(200))
            print(Self.status("VmRSS"), terminator: " ")
        }
        guard count == size else { throw Bench.Failure(description: "\(count) bytes came") }
    }

    func send() async throws {
        let stream: PinnedStream = try await connect("W")
        let chunk = Data(count: 256 << 10)
        for _ in 0..<size / chunk.count { try await stream.write(chunk) }
        try await stream.finishWriting()
        let answer: Data = try await stream.reduce(into: Data()) { $0 += $1 }
        guard answer == Data("\(size)".utf8) else { throw Bench.Failure(description: "the server got less") }
    }

    /// Prints the threads and the resident KiB with one idle socket, and with `size` more.
    func idle() async throws {
        var sockets: [WebSocket] = []
        for count in [1, size] {
            for _ in 0..<count { sockets.append(try await client.webSocket(url)) }
            // Long enough for idle workers to end.
            try await Task.sleep(for: .seconds(7))
            print(Self.status("Threads"), Self.status("VmRSS"), terminator: " ")
        }
        for socket in sockets { try await socket.ping() }
    }

    /// Runs each case of Autobahn's fuzzing server, which `url` names, as an echo.
    func autobahn() async throws {
        func open(_ path: String) async throws -> WebSocket {
            guard let url = URL(string: path, relativeTo: url) else { throw Bench.Failure(description: "bad URL") }
            return try await client.webSocket(url.absoluteURL)
        }
        guard case .text(let text) = try await open("/getCaseCount").receive(), let count = Int(text), count > 0 else {
            throw Bench.Failure(description: "Autobahn has no cases")
        }
        for number in 1...count {
            let socket: WebSocket = try await open("/runCase?case=\(number)&agent=Pinlatch")
            // Most cases end in an error, and the server is the judge.
            do { for try await message in socket { try await socket.send(message) } } catch {}
        }
        for try await _ in try await open("/updateReports?agent=Pinlatch") {}
    }

    private func connect(_ order: String) async throws -> PinnedStream {
        let stream: PinnedStream = try await client.connect(host: "127.0.0.1", port: url.port ?? 0)
        try await stream.write(order)
        return stream
    }

    private static func status(_ name: String) -> Int {
        guard let file = fopen("/proc/self/status", "r") else { return 0 }
        defer { fclose(file) }
        var line = [CChar](repeating: 0, count: 256)
        while fgets(&line, 256, file) != nil {
            if strncmp(line, name, name.utf8.count) == 0 { return atol(Array(line.dropFirst(name.utf8.count + 1))) }
        }
        return 0
    }
}
