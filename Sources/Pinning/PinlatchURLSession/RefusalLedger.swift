import PinlatchSupport

extension Refusal {
    /// The refusal behind an error that URLSession gave, or nil if the policy was not its cause.
    ///
    /// Another error that wraps it will do, if its description has the URLError's in it. The latest 4,096
    /// refusals can be found.
    public init?(_ error: any Error) {
        guard let found = error as? Refusal ?? RefusalLedger.refusal(namedIn: "\(error.localizedDescription) \(error)")
        else {
            return nil
        }
        self = found
    }
}

/// Foundation lets only a line of text through to the app's error. This keeps the refusals that such lines name.
enum RefusalLedger {
    private struct State {
        var refusals: [Int: Refusal] = [:]
        var count: Int = 0
        var printed: Set<[String]> = []
    }

    private static let capacity: Int = 4096
    /// Random, since a server's words can get into an error too.
    private static let label: String = "[Pinlatch " + UUID().uuidString.prefix(8) + "-"
    private static let state: Locked<State> = .init(State())

    /// Returns the line that names it.
    static func file(_ refusal: Refusal, printing: Bool) -> String {
        let (number, isNew): (Int, Bool) = state.withLock { state in
            state.count += 1
            state.refusals[state.count] = refusal
            state.refusals[state.count - capacity] = nil
            if state.printed.count >= capacity { state.printed = [] }
            return (state.count, state.printed.insert([refusal.host.description, refusal.code.rawValue]).inserted)
        }
        if printing, isNew { _ = Data("pinlatch: URLSession \(refusal)\n".utf8).write(toDescriptor: 2) }
        return "refused (\(refusal.code)): \(refusal.reason.printable) \(label)\(number)]"
    }

    static func refusal(namedIn text: String) -> Refusal? {
        guard let found = text.firstRange(of: label), let number = Int(text[found.upperBound...].prefix { $0 != "]" })
        else { return nil }
        return state.withLock { $0.refusals[number] }
    }
}
