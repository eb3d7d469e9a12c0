import Foundation
import Testing

@testable import Pinlatch

@Suite struct ReportLedgerTests {
    private let start: Date = .init(timeIntervalSince1970: 1_800_000_000)

    /// How many of these reports may go. Each is taken at once, unless it `hangs`.
    private func offer(
        _ numbers: Range<Int>, to name: String = "a", after seconds: TimeInterval = 0, hangs: Bool = false,
        in ledger: inout ReportLedger
    ) throws -> Int {
        let collector = try url("https://\(name).example/")
        var sent = 0
        for number in numbers {
            let delivery = ReportLedger.Delivery(fingerprint: number, collector: collector)
            guard ledger.begin(delivery, at: start + seconds) else { continue }
            if !hangs { ledger.end(delivery, wasTaken: true) }
            sent += 1
        }
        return sent
    }

    @Test func eachCollectorGetsSixtyAnHourAndTheRestMayComeLater() throws {
        var ledger = ReportLedger()
        #expect(try offer(0..<100, in: &ledger) == 60)
        #expect(try offer(0..<100, to: "b", in: &ledger) == 60)
        #expect(try offer(0..<100, after: 3599, in: &ledger) == 0)
        #expect(try offer(0..<100, after: 3600, in: &ledger) == 40)
    }

    @Test func thirtyTwoAreOnTheirWayAtMost() throws {
        var ledger = ReportLedger()
        #expect(try offer(0..<28, hangs: true, in: &ledger) == 28)
        #expect(try offer(0..<28, after: 7200, hangs: true, in: &ledger) == 0)
        #expect(try offer(0..<60, to: "b", hangs: true, in: &ledger) == 4)
    }

    @Test func theOldestAreForgotten() throws {
        var ledger = ReportLedger()
        for hour in 0..<69 {
            #expect(try offer(hour * 60..<hour * 60 + 60, after: Double(hour) * 3600, in: &ledger) == 60)
        }
        #expect(ledger.rememberedCount == 4096)
        #expect(try offer(68 * 60..<69 * 60, after: 70 * 3600, in: &ledger) == 0)
    }

    @Test func aClockSetFarBackSilencesNothing() throws {
        var ledger = ReportLedger()
        #expect(try offer(0..<60, in: &ledger) == 60)
        #expect(try offer(0..<60, after: -1, in: &ledger) == 0)
        #expect(try offer(0..<60, after: -2 * secondsInADay, in: &ledger) == 60)
    }
}
