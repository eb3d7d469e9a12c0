import FoundationEssentials
import PinlatchOpenSSL
import PinlatchSupport

/// The Certificate Transparency logs that an app knows.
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

extension TransparencyLogList {
    /// Reads a log list in the JSON format of version 3, with its `logs` and `tiled_logs`.
    ///
    /// - Throws: The first fault, with its line and its place in the list.
    public init(json: Data) throws(PolicyError) {
        try self.init(json: json, file: nil)
    }

    /// Reads a local file that holds a log list in the JSON format of version 3.
    ///
    /// - Throws: The first fault, with its line and its place in the list.
    public init(contentsOf url: URL) throws(PolicyError) {
        let json: Data
        do { json = try Data(readingFile: url) } catch {
            throw PolicyError(file: url.lastPathComponent, message: error.description)
        }
        try self.init(json: json, file: url.lastPathComponent)
    }

    private init(json: Data, file: String?) throws(PolicyError) {
        do { self = try LogListReader().read(json) } catch {
            throw PolicyError(file: file, line: error.line, message: error.message)
        }
    }
}
