#if TPM
    import PinlatchDeviceOpenSSL
    import PinlatchSupport

    /// This process's one way to the TPM at a TCTI.
    ///
    /// Between transactions nothing is open and nothing is loaded. So other programs have the TPM to themselves, and one
    /// that has restarted needs no recovery.
    package final class TPMChannel: Sendable {
        private let tcti: String
        private let queue: TPMQueue = .init()
        private let savedPrimary: Locked<SavedObject?> = .init(nil)

        private static let all: Locked<[String: TPMChannel]> = .init([:])
        /// With the pauses below, about two seconds.
        private static let attempts: Int = 40

        private init(tcti: String) { self.tcti = tcti }

        /// Nil if the text names no TCTI. The loader would then try whichever it finds, simulators on TCP ports included.
        package static func named(_ tcti: String) -> TPMChannel? {
            guard let first = tcti.utf8.first, first != UInt8(ascii: ":"), !tcti.utf8.contains(0) else { return nil }
            return all.withLock { channels in
                let channel: TPMChannel = channels[tcti] ?? TPMChannel(tcti: tcti)
                channels[tcti] = channel
                return channel
            }
        }

        /// Blocks for its turn, and runs `body` on a new connection. Whatever that loads is flushed, however it ends.
        ///
        /// Without a resource manager another process may hold the TPM's slots for a moment. `body` is then run again,
        /// which costs no try of a PIN: a wrong one ends it with another error.
        /// Other calls have their turns during the pauses.
        package func transaction<Result: Sendable>(
            isUrgent: Bool = false, until deadline: ContinuousClock.Instant, passwords: [Hierarchy: WipedBytes] = [:],
            _ body: @escaping @Sendable (TPMConnection) throws -> Result
        ) throws -> Result {
            func attempt() throws -> Result {
                try queue.run(isUrgent: isUrgent, until: deadline) { [tcti, savedPrimary] in
                    let connection = TPMConnection(savedPrimary: savedPrimary, passwords: passwords)
                    defer { connection.close() }
                    try connection.open(tcti)
                    return try body(connection)
                }
            }
            for _ in 1..<Self.attempts where deadline > .now + .milliseconds(100) {
                do { return try attempt() } catch let error as TPMError where error.kind == .full {
                    pauseThread(for: .milliseconds(Int.random(in: 5...100)))
                }
            }
            return try attempt()
        }

        /// How many transactions wait for a turn.
        package var waiting: Int { queue.waiting }
    }
#endif
