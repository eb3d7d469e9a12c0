import Foundation
import PinlatchTestSupport
import Testing

/// Short runs of the trials of `scripts/soak`, each of which checks its own promises.
@Suite(.serialized)
struct SoakTests {
    private let soak: Program = .at(
        URL(filePath: "/proc/self/exe").resolvingSymlinksInPath().deletingLastPathComponent()
            .appending(path: "PinlatchSoak"))

    @Test(arguments: [
        ["traffic", "--requests", "4000", "--tasks", "32", "--seed", "6"], ["clients", "--clients", "500"],
        ["descriptors"], ["upload", "--mebibytes", "128"], ["download", "--mebibytes", "128"],
    ])
    func aShortTrialPasses(arguments: [String]) async throws {
        let outcome: Program.Outcome = try await soak.run(
            arguments, environment: ["GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"], timeLimit: .seconds(300))
        #expect(outcome.status == 0, "\(outcome.output)\(outcome.errors)")
        #expect(outcome.output.contains("\(arguments[0]) passed"))
    }

    @Test func aRunPastItsTimeLimitFails() async throws {
        let outcome: Program.Outcome = try await soak.run(["traffic", "--seconds", "1", "--tasks", "1"])
        #expect(outcome.status == 1)
        #expect(outcome.errors.contains("passed its limit"))
    }
}
