import FoundationEssentials

/// A list of test logs, in the v3 JSON shape that `LogList` takes.
public struct TestLogList: Sendable {
    /// The file's contents.
    public let json: Data
    /// The same list, as a policy in code takes it.
    public let list: TransparencyLogList

    /// Lists `logs` under their operators. With a nil `timestamp` the list has no date, and so is stale.
    public init(_ logs: [TestLog], timestamp: Date? = Date()) throws(TestKitError) {
        let operators: [Operator] = Dictionary(grouping: logs, by: \.operatorName).sorted { $0.key < $1.key }.map {
            Operator(
                name: $0, logs: $1.filter { $0.leafIndex == nil }.map(Log.init),
                tiledLogs: $1.filter { $0.leafIndex != nil }.map(Log.init))
        }
        let encoder = JSONEncoder()
        encoder.keyEncodingStrategy = .convertToSnakeCase
        encoder.dateEncodingStrategy = .iso8601
        encoder.outputFormatting = [.prettyPrinted, .sortedKeys, .withoutEscapingSlashes]
        let json: Data = try TestKitError.wrapping {
            try encoder.encode(File(logListTimestamp: timestamp, operators: operators))
        }
        self.json = json
        list = try TestKitError.wrapping { try TransparencyLogList(json: json) }
    }
}

private struct File: Encodable {
    let version: String = "1.0"
    let logListTimestamp: Date?
    let operators: [Operator]
}

private struct Operator: Encodable {
    let name: String
    let logs: [Log]
    let tiledLogs: [Log]
}

private struct Log: Encodable {
    struct Tenure: Encodable {
        let name: String
        let endTime: Date
    }

    let description: String
    let logId: Data
    let key: Data
    let mmd: Int = 86_400
    let state: [String: [String: Date]]?
    let previousOperators: [Tenure]?
    let temporalInterval: [String: Date]?

    init(_ log: TestLog) {
        description = log.name
        logId = log.id
        key = log.publicKey
        state = log.state.map { [$0.rawValue: ["timestamp": log.stateSince]] }
        temporalInterval = log.temporalInterval.map {
            ["start_inclusive": $0.lowerBound, "end_exclusive": $0.upperBound]
        }
        previousOperators =
            log.previousOperators.isEmpty ? nil : log.previousOperators.map { Tenure(name: $0, endTime: $1) }
    }
}
