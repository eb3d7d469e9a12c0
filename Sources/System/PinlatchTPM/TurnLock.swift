#if TPM
    import PinlatchSupport
    import FoundationEssentials

    /// A lock that is given in the order of asking, to urgent callers first. With a mutex, one busy key could keep a
    /// handshake waiting for good.
    ///
    /// `@unchecked Sendable`: `condition` guards the variables.
    final class TurnLock: @unchecked Sendable {
        private let condition: Monitor = .init()
        private var issued: UInt64 = 0
        private var line: [(ticket: UInt64, isUrgent: Bool)] = []
        private var isTaken: Bool = false

        var waiting: Int { condition.withLock { line.count } }

        func withTurn<Result>(isUrgent: Bool, _ body: () throws -> Result) rethrows -> Result {
            condition.withLock {
                let ticket: UInt64 = issued
                issued += 1
                line.insert((ticket, isUrgent), at: isUrgent ? line.prefix { $0.isUrgent }.count : line.count)
                while isTaken || line.first?.ticket != ticket { condition.wait() }
                line.removeFirst()
                isTaken = true
            }
            defer {
                condition.withLock {
                    isTaken = false
                    condition.broadcast()
                }
            }
            return try body()
        }
    }
#endif
