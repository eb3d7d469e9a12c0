#if TPM
    import Foundation

    /// A lock that is given in the order of asking. With a mutex, one busy key could keep a handshake waiting for good.
    ///
    /// `@unchecked Sendable`: `condition` guards the counters.
    final class TurnLock: @unchecked Sendable {
        private let condition: NSCondition = NSCondition()
        private var issued: UInt64 = 0
        private var serving: UInt64 = 0

        func withTurn<Result>(_ body: () throws -> Result) rethrows -> Result {
            condition.lock()
            let ticket: UInt64 = issued
            issued += 1
            while serving != ticket { condition.wait() }
            condition.unlock()
            defer {
                condition.lock()
                serving += 1
                condition.broadcast()
                condition.unlock()
            }
            return try body()
        }
    }
#endif
