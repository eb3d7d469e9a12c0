import Foundation

/// How a client keeps up with the signed updates that its policy's `Updates` key names. Without that key, these
/// settings have no effect.
public struct UpdateSettings: Hashable, Sendable {
    /// Where an accepted update is kept between runs. Processes may share it. With none, which is the default, an
    /// update lasts only as long as the client.
    public var stateFolder: URL?
    /// The time between checks, give or take a quarter; the first comes within a minute of the start. Nil turns the
    /// timer off. The default is a day.
    public var interval: Duration?
    /// Whether a refusal that an update could mend starts a check, at most once in five minutes. The default is true.
    public var refreshesAfterRefusal: Bool

    /// Makes the settings.
    public init(stateFolder: URL? = nil, interval: Duration? = .seconds(86_400), refreshesAfterRefusal: Bool = true) {
        self.stateFolder = stateFolder
        self.interval = interval
        self.refreshesAfterRefusal = refreshesAfterRefusal
    }

    func check() throws(RequestError) {
        guard stateFolder?.isFileURL != false else {
            throw RequestError("the state folder must be a file URL; use URL(filePath:)")
        }
        guard interval.map({ $0 >= .seconds(1) && $0 <= .seconds(366 * 86_400) }) != false else {
            throw RequestError("the update interval must be from a second to a year, or nil")
        }
    }

    /// The spread keeps a fleet that starts together from asking together.
    package func delay(isFirst: Bool) -> Duration? {
        interval.map { isFirst ? min($0, .seconds(60)) * .random(in: 0.25...1.0) : $0 * .random(in: 0.75...1.25) }
    }
}

/// What came of a check for updates.
public struct UpdateOutcome: Hashable, Sendable {
    /// The serial of the policy that is now in force.
    public let serial: Int
    /// Whether that policy came into force during the check.
    public let isNew: Bool
}
