import Foundation
import PinlatchOpenSSL
import PinlatchTestOpenSSL
import Testing

/// A loopback port whose queue is full, so that the kernel leaves each further connection half made.
struct FullListener {
    private let listener: LoopbackListener
    private let occupant: StreamSocket

    init() throws {
        listener = try LoopbackListener(address: "127.0.0.1", port: 0, backlog: 0)
        occupant = try StreamSocket(for: listener.address)
        try occupant.connect(to: listener.address)
        try #require(listener.waitForConnection())
    }

    var port: Int { listener.address.port }

    /// The kernel gives no event for another's socket, so this asks its table, where state 02 is SYN-SENT.
    func waitUntil(isCalled: Bool) async throws {
        let entry = String(format: ":%04X 02 ", port)
        let deadline: ContinuousClock.Instant = .now + .seconds(8)
        while try Self.socketTable().contains(entry) != isCalled {
            try #require(.now < deadline, "a connection is \(isCalled ? "not" : "still") being made")
            try await Task.sleep(for: .milliseconds(5))
        }
    }

    /// The file claims a size of 0, which Foundation's whole-file readers believe.
    private static func socketTable() throws -> String {
        let file = try FileHandle(forReadingFrom: URL(filePath: "/proc/net/tcp"))
        var table = Data()
        while let part = try file.read(upToCount: 64 << 10), !part.isEmpty { table += part }
        return String(decoding: table, as: UTF8.self)
    }
}
