/// The command line.
struct SoakOptions: Sendable {
    enum Trial: String, CaseIterable {
        case traffic, clients, descriptors, upload, download
        /// The server that `descriptors` starts for itself.
        case serve
    }

    private static let usage: String =
        "usage: scripts/soak [traffic|clients|descriptors|upload|download] [--seed N] [--requests N] [--tasks N] "
        + "[--clients N] [--mebibytes N] [--seconds N]"

    let trial: Trial
    private(set) var seed: Int = 1
    private(set) var requests: Int = 1_000_000
    private(set) var tasks: Int = 256
    private(set) var clients: Int = 10_000
    private(set) var mebibytes: Int = 1024
    private(set) var seconds: Int = 1800

    init(_ arguments: ArraySlice<String>) throws(SoakFailure) {
        var rest: ArraySlice<String> = arguments
        guard let trial = rest.popFirst().flatMap(Trial.init) else { throw SoakFailure(Self.usage) }
        self.trial = trial
        while let flag = rest.popFirst() {
            func number(in range: ClosedRange<Int>) throws(SoakFailure) -> Int {
                guard let value = rest.popFirst().flatMap({ Int($0) }), range.contains(value) else {
                    throw SoakFailure("\(flag) takes a number from \(range.lowerBound) to \(range.upperBound)")
                }
                return value
            }
            switch flag {
            case "--seed": seed = try number(in: 0...Int.max)
            case "--requests": requests = try number(in: 4000...100_000_000)
            case "--tasks": tasks = try number(in: 1...1000)
            case "--clients": clients = try number(in: 200...1_000_000)
            case "--mebibytes": mebibytes = try number(in: 1...65_536)
            case "--seconds": seconds = try number(in: 1...86_400)
            default: throw SoakFailure("\(flag) is no option; \(Self.usage)")
            }
        }
    }
}
