/// How a command ended, as the shell sees it.
package enum ExitStatus: Int32, Sendable {
    case success = 0
    /// The policy refused.
    case refused = 1
    /// Wrong usage, or a file that can't be read, loaded or written.
    case usage = 2
    /// A network or HTTP failure, or a limit that was passed.
    case network = 3

    /// The status of two pieces of work. Nothing hides a refusal.
    package func combined(with other: ExitStatus) -> ExitStatus {
        self == .success || (other != .success && other.rawValue < rawValue) ? other : self
    }
}
