#if TPM
    import Glibc
    import FoundationEssentials
    import PinlatchSupport

    /// This process's one way to the TPM at a TCTI.
    ///
    /// Between transactions nothing is open and nothing is loaded. So other programs have the TPM to themselves, and one
    /// that has restarted needs no recovery.
    package final class TPMChannel: Sendable {
        private let tcti: String
        private let turns: TurnLock = .init()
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
        package func transaction<Result>(isUrgent: Bool = false, _ body: (TPMConnection) throws -> Result) throws
            -> Result
        {
            for _ in 1..<Self.attempts {
                do { return try turns.withTurn(isUrgent: isUrgent) { try attempt(body) } } catch let error as TPMError
                    where error.kind == .full
                {
                    pauseThread(for: .milliseconds(Int.random(in: 5...100)))
                }
            }
            return try turns.withTurn(isUrgent: isUrgent) { try attempt(body) }
        }

        /// How many transactions wait for a turn.
        package var waiting: Int { turns.waiting }

        private func attempt<Result>(_ body: (TPMConnection) throws -> Result) throws -> Result {
            try Self.withoutPipeSignal {
                let connection = TPMConnection(savedPrimary: savedPrimary)
                defer { connection.close() }
                try connection.open(tcti)
                return try body(connection)
            }
        }

        /// A TCTI writes to its socket with plain `write`, so a TPM that went away would end the process.
        private static func withoutPipeSignal<Result>(_ body: () throws -> Result) rethrows -> Result {
            var pipe = sigset_t()
            var earlier = sigset_t()
            sigemptyset(&pipe)
            sigaddset(&pipe, SIGPIPE)
            pthread_sigmask(SIG_BLOCK, &pipe, &earlier)
            defer {
                var noWait = timespec()
                if sigismember(&earlier, SIGPIPE) == 0 { sigtimedwait(&pipe, nil, &noWait) }
                pthread_sigmask(SIG_SETMASK, &earlier, nil)
            }
            return try body()
        }
    }
#endif
