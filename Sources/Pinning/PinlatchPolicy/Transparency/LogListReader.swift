import FoundationEssentials
import PinlatchOpenSSL

/// Reads a log list in the JSON shape of version 3. Fields that no verdict depends on are not looked at.
struct LogListReader {
    func read(_ json: Data) throws(MalformedDocument) -> TransparencyLogList {
        let root = Field(root: try JSONReader.read(json))
        guard root.value.entries != nil, let operators = try root.member("operators") else {
            throw root.fault("found no \"operators\", so this is not a log list; use one in the version 3 format")
        }
        guard try root.member("logs") == nil else {
            throw root.fault("\"logs\" is at the top level, as in version 1; use a list in the version 3 format")
        }
        var logs: [TransparencyLog] = []
        var known: [Data: (index: Int, place: Place)] = [:]
        for owner in try operators.elements() {
            let fields: [Field] =
                try (owner.member("logs")?.elements() ?? []) + (owner.member("tiled_logs")?.elements() ?? [])
            if fields.isEmpty { continue }
            let operatorName: String = try name(of: owner)
            for field in fields {
                let log: TransparencyLog = try log(field, operatorName: operatorName)
                if let earlier = known[log.id] {
                    if log.isJudgedLike(logs[earlier.index]) {
                        logs[earlier.index] = logs[earlier.index].narrowed(by: log)
                        continue
                    }
                    throw field.fault(
                        "repeats the log at \(earlier.place.keyPath) with another operator or state; keep the right one"
                    )
                }
                guard logs.count < PolicyLimits.logs else {
                    throw field.fault("the list passes the limit of \(PolicyLimits.logs.grouped) logs")
                }
                known[log.id] = (logs.count, field.place)
                logs.append(log)
            }
        }
        return TransparencyLogList(timestamp: try root.member("log_list_timestamp")?.time(), logs: logs)
    }

    /// The key is only hashed. OpenSSL parses it when an SCT names the log.
    private func log(_ field: Field, operatorName: String) throws(MalformedDocument) -> TransparencyLog {
        let key: Data = try field.requiredMember("key").base64()
        let idField: Field = try field.requiredMember("log_id")
        let id: Data = try idField.base64()
        guard id == (try? key.sha256()) else {
            throw idField.fault("is not the SHA-256 hash of the log's key, so one is damaged; fetch the list again")
        }
        var previous: [TransparencyLog.PreviousOperator] = []
        for item in try field.member("previous_operators")?.elements() ?? [] {
            previous.append(.init(name: try name(of: item), endTime: try item.requiredMember("end_time").time()))
        }
        let (state, since): (TransparencyLog.State?, Date?) = try state(of: field)
        return TransparencyLog(
            id: id, key: key, name: try field.member("description")?.text() ?? id.base64EncodedString(),
            operatorName: operatorName, state: state, stateSince: since, previousOperators: previous,
            temporalInterval: interval(of: field))
    }

    /// An unreadable interval costs only its own log, which then takes no certificate.
    private func interval(of log: Field) -> Range<Date>? {
        let nothing = Date.distantPast..<Date.distantPast
        do throws(MalformedDocument) {
            guard let field = try log.member("temporal_interval") else { return nil }
            let start = try field.requiredMember("start_inclusive").time()
            let end = try field.requiredMember("end_exclusive").time()
            return start < end ? start..<end : nothing
        } catch {
            return nothing
        }
    }

    /// Operators are told apart by name, so each needs one.
    private func name(of owner: Field) throws(MalformedDocument) -> String {
        let field: Field = try owner.requiredMember("name")
        let name: String = try field.text()
        guard !name.isEmpty else { throw field.mistyped(expected: "the operator's name") }
        return name
    }

    private func state(of log: Field) throws(MalformedDocument) -> (TransparencyLog.State?, Date?) {
        guard let field = try log.member("state") else { return (nil, nil) }
        guard let entries = field.value.entries else {
            throw field.mistyped(expected: #"an object such as {"usable": {"timestamp": "2027-03-01T09:30:00Z"}}"#)
        }
        // A state is an object. Anything else beside it is a field that this version doesn't know.
        let states: [PlistValue.Entry] = entries.filter { $0.value.entries != nil }
        guard let entry = states.first else { return (nil, nil) }
        guard states.count == 1 else {
            throw field.fault("gives both \(entry.key.quoted) and \(states[1].key.quoted); keep the present state")
        }
        let state = TransparencyLog.State(rawValue: entry.key)
        let details = Field(entry, in: field)
        let since: Field? =
            state == .retired ? try details.requiredMember("timestamp") : try details.member("timestamp")
        return (state, try since?.time())
    }
}

extension TransparencyLog {
    fileprivate func isJudgedLike(_ other: TransparencyLog) -> Bool {
        operatorName == other.operatorName && previousOperators == other.previousOperators && state == other.state
            && (state != .retired || stateSince == other.stateSince)
    }

    /// Of a log that is listed twice, only what both entries allow counts.
    fileprivate func narrowed(by other: TransparencyLog) -> TransparencyLog {
        let closings = [stateSince, other.stateSince].compactMap { $0 }
        return TransparencyLog(
            id: id, key: key, name: name, operatorName: operatorName, state: state,
            stateSince: state == .readOnly ? closings.min() : stateSince, previousOperators: previousOperators,
            temporalInterval: temporalInterval.map { $0.clamped(to: other.temporalInterval ?? $0) }
                ?? other.temporalInterval)
    }
}
