import Foundation
import PinlatchAttestTesting
import PinlatchTestSupport
import Testing

struct StoreContractTests {
    @Test(arguments: StoreContract.all) func theStoreKeeps(rule: StoreContract) async throws {
        try await rule.check(MemoryAttestationStore())
        #if SQLite
            let file = try StoreFile()
            try await rule.check(file.open())
            withExtendedLifetime(file) {}
        #endif
    }

    /// The window against a plain record of every counter.
    @Test func theWindowTakesEachCounterOnce() {
        var window = CounterWindow(highest: 20)
        var spent = Set<UInt32>(0...20)
        var highest: UInt32 = 20
        var seed: UInt64 = 17
        for _ in 0..<20_000 {
            seed = seed &* 6_364_136_223_846_793_005 &+ 1_442_695_040_888_963_407
            let step = Int64(seed >> 33) % 70
            let counter = UInt32(clamping: Int64(highest) + (seed >> 60 == 0 ? step : -step))
            let isDue = counter + 64 >= highest && spent.insert(counter).inserted
            highest = max(highest, counter)
            let isTaken = window.spend(counter)
            #expect(isTaken == isDue && window.highest == highest)
        }
    }

    @Test func aStoreThatBreaksARuleIsCaught() async throws {
        let store = MemoryAttestationStore()
        store.revoke(device: "e")
        let rule = try #require(StoreContract.all.first { $0.description.contains("by their bytes") })
        let violation = await #expect(throws: StoreContract.Violation.self) { try await rule.check(store) }
        #expect(violation?.description == "names are compared by their bytes: \"e\" was taken for another")
    }
}
