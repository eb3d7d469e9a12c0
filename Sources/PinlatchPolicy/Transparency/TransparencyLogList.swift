import Foundation

/// The Certificate Transparency logs that an app knows.
///
/// `PinlatchTrust` adds the initializers that read a list in JSON.
public struct TransparencyLogList: Hashable, Sendable {
    /// When the list was published, if it says.
    public let timestamp: Date?
    /// The logs, each of them once.
    public let logs: [TransparencyLog]
    private let positions: [Data: Int]

    /// Of two logs with one id, the first is kept.
    package init(timestamp: Date?, logs: [TransparencyLog]) {
        var positions: [Data: Int] = [:]
        var distinct: [TransparencyLog] = []
        for log in logs where positions[log.id] == nil {
            positions[log.id] = distinct.count
            distinct.append(log)
        }
        self.timestamp = timestamp
        self.logs = distinct
        self.positions = positions
    }

    /// The log with this id, if it is listed.
    public func log(id: Data) -> TransparencyLog? { positions[id].map { logs[$0] } }

    /// Hashes the date and the size, which equal lists share.
    public func hash(into hasher: inout Hasher) {
        hasher.combine(timestamp)
        hasher.combine(logs.count)
    }
}
