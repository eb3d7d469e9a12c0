import FoundationEssentials
import Glibc
import Pinlatch

/// The cost of a policy whose domains are `d0.example.com` and on, each with its subdomains.
struct PolicyScale {
    let file: URL
    let domains: Int

    /// Prints the seconds to load, the KiB by which the peak memory grew, and the seconds for a look-up.
    func run() throws {
        let peakBefore: Int = try Self.peakMemory()
        let start: ContinuousClock.Instant = .now
        let policy = try TransportPolicy(contentsOf: file)
        let loading: Duration = .now - start
        let growth: Int = try Self.peakMemory() - peakBefore

        let hosts: [HostName] = try (0..<1000).map { try HostName("api.d\($0 * domains / 1000).example.com") }
        let rounds: Int = 200
        var pinned: Int = 0
        let looking: Duration = ContinuousClock().measure {
            for _ in 0..<rounds { pinned += hosts.count { policy.rules(for: $0).isPinned } }
        }
        guard pinned == rounds * hosts.count else { throw Bench.Failure(description: "a host was not pinned") }
        print(loading / .seconds(1), growth, looking / .seconds(pinned))
    }

    private static func peakMemory() throws -> Int {
        var bytes: [UInt8] = .init(repeating: 0, count: 8192)
        let file: Int32 = open("/proc/self/status", O_RDONLY)
        defer { close(file) }
        let count: Int = read(file, &bytes, bytes.count)
        let status = String(decoding: bytes.prefix(max(0, count)), as: UTF8.self)
        guard let line = status.split(separator: "\n").first(where: { $0.hasPrefix("VmHWM") }),
            let peak = Int(line.filter(\.isNumber))
        else { throw Bench.Failure(description: "/proc/self/status has no VmHWM") }
        return peak
    }
}
