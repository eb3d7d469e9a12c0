import Foundation

private let environment: [String: String] = ProcessInfo.processInfo.environment
private let target: FuzzTarget? = .all.first { $0.name == environment["PINLATCH_FUZZ_TARGET"] }
/// libFuzzer's own limits go by the wall clock, which says little on a busy machine.
private let secondsInAll: Double = environment["PINLATCH_FUZZ_SECONDS"].flatMap(Double.init) ?? .infinity
private let secondsForOneInput: Double = 5

private var processorSeconds: Double { Double(clock()) / 1_000_000 }

/// Writes the target's seeds and dictionary into `PINLATCH_FUZZ_FOLDER`. With no target, lists them all and ends.
@_cdecl("LLVMFuzzerInitialize")
public func initializeFuzzer(_: UnsafeRawPointer?, _: UnsafeRawPointer?) -> CInt {
    guard let target else {
        for target in FuzzTarget.all { print(target.name, target.length) }
        exit(environment["PINLATCH_FUZZ_TARGET"] == nil ? 0 : 2)
    }
    guard let folder = environment["PINLATCH_FUZZ_FOLDER"] else { return 0 }
    do {
        // libFuzzer refuses an empty dictionary.
        try (target.dictionary() + Data("\"0\"\n".utf8)).write(to: URL(filePath: "\(folder)/dictionary"))
        for (index, seed) in try target.seeds().enumerated() {
            try seed.write(to: URL(filePath: "\(folder)/corpus/seed-\(index)"))
        }
        return 0
    } catch {
        FileHandle.standardError.write(Data("error: \(error)\n".utf8))
        exit(2)
    }
}

/// Reads one input, and aborts on a finding.
@_cdecl("LLVMFuzzerTestOneInput")
public func testOneInput(_ bytes: UnsafeRawPointer, _ count: Int) -> CInt {
    let start: Double = processorSeconds
    do {
        _ = try target?.read(Data(bytes: bytes, count: count))
        try require(processorSeconds - start < secondsForOneInput, "an input is read quickly")
    } catch {
        FileHandle.standardError.write(Data("finding: \(error)\n".utf8))
        abort()
    }
    // On this signal libFuzzer prints its counts and ends without a finding.
    if start > secondsInAll { raise(SIGUSR1) }
    return 0
}
