#if TPM
    import FoundationEssentials
    import Glibc
    import PinlatchSupport

    /// Runs calls to one TPM in the order of asking, urgent ones first, on a thread of its own. A TCTI can wait for good
    /// and can't be interrupted, so a caller whose time is up leaves that thread behind.
    ///
    /// `@unchecked Sendable`: `monitor` guards the variables.
    final class TPMQueue: @unchecked Sendable {
        private let monitor: Monitor = .init()
        private var line: [(id: ObjectIdentifier, isUrgent: Bool, work: @Sendable () -> Void)] = []
        private var isServed: Bool = false

        var waiting: Int { monitor.withLock { line.count } }

        /// Blocks until `work` has run. One that has not begun by the deadline never does, and so costs no try of a PIN.
        func run<Value: Sendable>(
            isUrgent: Bool, until deadline: ContinuousClock.Instant, _ work: @escaping @Sendable () throws -> Value
        ) throws -> Value {
            let outcome = Locked<Result<Value, any Error>?>(nil)
            let id = ObjectIdentifier(outcome)
            return try monitor.withLock {
                if !isServed, let code = startThread(serve) {
                    throw TPMError(.other, "can't start a thread: \(String(errno: code))")
                }
                isServed = true
                let place: Int = isUrgent ? line.prefix { $0.isUrgent }.count : line.count
                line.insert(
                    (
                        id, isUrgent,
                        { [result = outcome] in
                            let made: Result<Value, any Error> = Result(catching: work)
                            result.withLock { $0 = made }
                        }
                    ), at: place)
                while true {
                    if let result = outcome.current { return try result.get() }
                    let left: Double = ContinuousClock.now.duration(to: deadline) / .seconds(1)
                    guard left > 0 else { break }
                    _ = monitor.wait(until: Date() + min(left, 1))
                }
                line.removeAll { $0.id == id }
                throw TPMError(.timedOut, "it did not answer in time")
            }
        }

        @Sendable private func serve() {
            // A TCTI writes to its socket with plain `write`, so a TPM that went away would end the process.
            blockSignals([SIGPIPE, SIGINT, SIGTERM, SIGHUP])
            while let work = next() { work() }
        }

        private func next() -> (@Sendable () -> Void)? {
            monitor.withLock {
                monitor.broadcast()
                isServed = !line.isEmpty
                return isServed ? line.removeFirst().work : nil
            }
        }
    }
#endif
