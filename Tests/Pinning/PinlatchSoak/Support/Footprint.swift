import CPinlatchHeap
import Foundation
import PinlatchSupport

/// What this process holds.
struct Footprint: CustomStringConvertible {
    /// Bytes that are allocated and not freed. Unlike `resident`, it doesn't depend on fragmentation.
    let heap: Int
    let resident: Int
    let peakResident: Int
    let descriptors: Int
    let threads: Int

    init() throws {
        heap = pinlatch_trim_and_measure_heap()
        try require(heap > 0, "the allocator is not glibc's, so the heap can't be measured")
        let status = String(decoding: try Data(readingFile: URL(filePath: "/proc/self/status")), as: UTF8.self)
        func field(_ name: String) throws(SoakFailure) -> Int {
            let line: Substring? = status.split(separator: "\n").first { $0.hasPrefix(name) }
            guard let value = line.flatMap({ Int($0.filter(\.isNumber)) }) else {
                throw SoakFailure("/proc/self/status has no \(name)")
            }
            return value
        }
        resident = try field("VmRSS:") << 10
        peakResident = try field("VmHWM:") << 10
        threads = try field("Threads:")
        descriptors = try FileManager.default.contentsOfDirectory(atPath: "/proc/self/fd").count
    }

    var description: String {
        "heap \(heap / 1000) kB, resident \(resident / 1_000_000) MB, \(descriptors) descriptors, \(threads) threads"
    }

    /// The footprint once threads and sockets have stopped closing, which gives no event.
    static func atRest() async throws -> Footprint {
        var last = try Footprint()
        for _ in 0..<100 {
            try await Task.sleep(for: .milliseconds(200))
            let now = try Footprint()
            if (now.threads, now.descriptors) == (last.threads, last.descriptors) { return now }
            last = now
        }
        throw SoakFailure("the process does not come to rest: \(last)")
    }

    /// Waits until the process is back at this footprint, and returns the new one.
    func waitForReturn(heapAllowance: Int) async throws -> Footprint {
        // Dispatch starts workers as it likes, up to about one a core.
        let workers: Int = ProcessInfo.processInfo.activeProcessorCount + 2
        let deadline: ContinuousClock.Instant = .now + .seconds(30)
        while true {
            let now = try Footprint()
            if now.descriptors <= descriptors, now.threads <= threads + workers, now.heap <= heap + heapAllowance,
                now.resident <= resident + 32_000_000
            {
                return now
            }
            try require(.now < deadline, "the process grew from \(self) to \(now)")
            try await Task.sleep(for: .milliseconds(20))
        }
    }
}
