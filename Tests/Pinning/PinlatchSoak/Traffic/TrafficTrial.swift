import Foundation
import Pinlatch
import PinlatchSupport

/// Many tasks share one client while servers, keys and policies change under them.
///
/// It runs in rounds. Servers record what they receive, so each round has new ones, and the process is measured between.
struct TrafficTrial: Sendable {
    private let options: SoakOptions
    private let watchdog: Watchdog
    private let client: PinnedClient
    private let fleet: Fleet
    private let tally: Tally
    private let roundSize: Int
    private let callsPerUpheaval: Int

    init(_ options: SoakOptions, watchdog: Watchdog) throws {
        let site = try Site()
        (self.options, self.watchdog) = (options, watchdog)
        client = try site.client()
        tally = Tally(calls: options.requests)
        fleet = try Fleet(site: site, client: client, tally: tally)
        roundSize = min(25_000, options.requests / 4)
        callsPerUpheaval = roundSize / 10
    }

    func run() async throws {
        let start: ContinuousClock.Instant = .now
        say("traffic: \(options.requests) requests from \(options.tasks) tasks, seed \(options.seed)")
        var baseline: Footprint?
        for first in stride(from: 0, to: options.requests, by: roundSize) {
            let end: Int = min(first + roundSize, options.requests)
            try await runRound(first..<end)
            let now: Footprint =
                if let baseline { try await baseline.waitForReturn(heapAllowance: 2_000_000) } else {
                    try await .atRest()
                }
            baseline = baseline ?? now
            say("  after \(end), at \((.now - start).components.seconds) s: \(now)")
        }
        tally.lines.forEach(say)
        try checkCoverage()
        say("traffic passed: peak resident \(try Footprint().peakResident / 1_000_000) MB")
    }

    private func runRound(_ numbers: Range<Int>) async throws {
        try await fleet.start()
        let remaining = Locked<Range<Int>>(numbers)
        await withDiscardingTaskGroup { group in
            for _ in 0..<options.tasks {
                group.addTask {
                    while let number = remaining.withLock({ $0.popFirst() }) {
                        do { try await makeCall(number) } catch { fail("\(error)") }
                    }
                }
            }
        }
        try await fleet.stopAndAudit()
    }

    private func makeCall(_ number: Int) async throws {
        if number % callsPerUpheaval == callsPerUpheaval / 2 {
            let dice = SeededDice(seed: options.seed, stream: -number)
            try await fleet.disturb(turn: number / callsPerUpheaval, dice: dice)
        }
        let call = Call(number: number, seed: options.seed)
        do {
            try tally.note(call, answeredOver: try await call.perform(with: client))
        } catch {
            try tally.note(call, failedWith: error)
        }
        watchdog.noteProgress()
    }

    /// A client that failed every call would keep every other promise.
    private func checkCoverage() throws(SoakFailure) {
        let answered: Int = tally.total(of: "answered")
        let ended: Int = answered + ["cancelled", "refused", "lost"].map(tally.total).reduce(0, +)
        try require(ended == options.requests, "\(ended) of \(options.requests) calls ended")
        // An upheaval may cost each task a call.
        let expected: Int = max(ended / 2, ended * 9 / 10 - ended / callsPerUpheaval * options.tasks)
        try require(answered >= expected, "only \(answered) calls were answered, of at least \(expected)")
        for event in ["answered: HTTP/1.1", "answered: HTTP/2", "cancelled", "refused: pin-mismatch"] {
            try require(tally.total(of: event) > 0, "no call was \(event)")
        }
    }
}
