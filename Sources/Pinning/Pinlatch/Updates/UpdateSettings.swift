import FoundationEssentials
import PinlatchOpenSSL

/// How a client keeps up with the signed updates that its policy's `Updates` key names. Without that key, these
/// settings have no effect.
public struct UpdateSettings: Hashable, Sendable {
    /// Where an accepted update is kept between runs. Clients and processes may share it. The default, nil, stands for
    /// `$STATE_DIRECTORY`, else `$XDG_STATE_HOME`, else `~/.local/state`.
    public var stateFolder: URL?
    /// Whether updates are kept between runs. The default is true. Without that, each start begins with the bundled
    /// policy, and so trusts a revoked key again until its first check has ended.
    public var storesUpdates: Bool
    /// The time between checks, give or take a quarter. A check that is overdue at the start is made at once, and a
    /// failed one is tried again sooner. Nil leaves checks to `refreshPolicy` and refusals. The default is a day.
    public var interval: Duration?
    /// Whether a refusal that an update could mend starts a check, at most once in five minutes. The default is true.
    public var refreshesAfterRefusal: Bool

    /// How long after the start requests wait for an overdue check.
    package var startupWait: Duration = .seconds(2)
    package var firstRetry: Duration = .seconds(5)
    package var timeLimits: TimeLimits = .init(idle: .seconds(30), total: .seconds(300))
    package var environment: [String: String]?

    /// Makes the settings.
    public init(
        stateFolder: URL? = nil, storesUpdates: Bool = true, interval: Duration? = .seconds(86_400),
        refreshesAfterRefusal: Bool = true
    ) {
        self.stateFolder = stateFolder
        self.storesUpdates = storesUpdates
        self.interval = interval
        self.refreshesAfterRefusal = refreshesAfterRefusal
    }

    /// The folder in use, if there is one. A relative path in a variable is ignored, as the XDG specification says.
    package var folder: URL? {
        guard storesUpdates else { return nil }
        if let stateFolder { return stateFolder }
        let variables: [String: String] = environment ?? ProcessInfo.trustedEnvironment
        let candidates: [String?] = [
            // systemd joins a unit's several folders with colons.
            variables["STATE_DIRECTORY"].map { String($0.prefix { $0 != ":" }) },
            variables["XDG_STATE_HOME"], variables["HOME"].flatMap { $0.isEmpty ? nil : $0 + "/.local/state" },
        ]
        return candidates.compactMap { $0 }.first { $0.hasPrefix("/") }.map { URL(filePath: $0) }
    }

    func check() throws(RequestError) {
        guard stateFolder?.isFileURL != false else {
            throw RequestError("the state folder must be a file URL; use URL(filePath:)")
        }
        guard interval.map({ $0 >= .seconds(1) && $0 <= .seconds(366 * 86_400) }) != false else {
            throw RequestError("the update interval must be from a second to a year, or nil")
        }
    }

    /// The wait before the next check. Retries come at doubling intervals, and at least hourly. The spread keeps a fleet
    /// that starts together from asking together.
    package func delay(afterFailures failures: Int) -> Duration? {
        guard let interval else { return nil }
        let wait: Duration =
            failures == 0 ? interval : min(interval, .seconds(3600), firstRetry * (1 << min(failures - 1, 20)))
        return wait * .random(in: 0.75...1.25)
    }
}

/// What came of a check for updates.
public struct UpdateOutcome: Hashable, Sendable {
    /// The serial of the policy that is now in force.
    public let serial: Int
    /// Whether that policy came into force during the check.
    public let isNew: Bool
    /// Whether an update is in force and in the state folder, so that it outlasts a restart.
    public let isStored: Bool
}
