import Foundation
import Testing

/// Keeps the fuzz targets working between runs of scripts/fuzz.
struct SeedTests {
    @Test(arguments: FuzzTarget.all)
    func aTargetTakesSomeSeedsAndRefusesSomeHalves(target: FuzzTarget) throws {
        let seeds: [Data] = try target.seeds()
        #expect(try seeds.map(target.read).contains(true))
        #expect(try seeds.map { try target.read(Data($0.prefix($0.count / 2))) }.contains(false))
        #expect(try target.dictionary().isEmpty == target.words.isEmpty)
    }

    @Test func eachTargetHasItsOwnName() {
        #expect(Set(FuzzTarget.all.map(\.name)).count == FuzzTarget.all.count)
    }
}
