import FoundationEssentials
import PinlatchSupport

/// How SCTs reach a client (RFC 6962 §3.3).
package enum TimestampRoute: String {
    case embedded = "embedded"
    case tlsExtension = "TLS extension"
    case staple = "OCSP staple"
}

/// One SCT, and whether it counts.
package struct TimestampFinding {
    package enum Standing: Equatable {
        case current
        case beforeRetirement
        case mimicLog
        case unknownLog
        case badSignature
        case fromTheFuture
        case afterRetirement
        case retiredAndNotEmbedded
        case logNotCurrent
        case outsideInterval
        case afterReadOnly
    }

    package let route: TimestampRoute
    package let timestamp: SignedTimestamp
    package let log: TransparencyLog?
    package let standing: Standing

    init(
        _ timestamp: SignedTimestamp, by route: TimestampRoute, for entry: LogEntry, expiring notAfter: Date,
        logs: TransparencyLogList, at now: Date
    ) {
        self.route = route
        self.timestamp = timestamp
        let log: TransparencyLog? = logs.log(id: timestamp.logID)
        self.log = log
        standing = {
            if TransparencyLog.isMimic(id: timestamp.logID) { return .mimicLog }
            guard let log else { return .unknownLog }
            guard timestamp.isSigned(by: log.key, for: entry) else { return .badSignature }
            guard timestamp.time <= now else { return .fromTheFuture }
            guard log.temporalInterval?.contains(notAfter) ?? true else { return .outsideInterval }
            if [.qualified, .usable].contains(log.state) { return .current }
            if log.state == .readOnly {
                return timestamp.time < (log.stateSince ?? .distantPast) ? .current : .afterReadOnly
            }
            guard log.state == .retired, let retirement = log.stateSince else { return .logNotCurrent }
            guard route == .embedded else { return .retiredAndNotEmbedded }
            return timestamp.time < retirement ? .beforeRetirement : .afterRetirement
        }()
    }

    package var counts: Bool { standing == .current || standing == .beforeRetirement }

    /// Who ran the log when it signed. A later sale doesn't make two past promises independent, or one.
    package var operatorName: String? { log?.operatorName(at: timestamp.time) }

    var line: String {
        let signer: String = log?.name ?? "log \(timestamp.logID.base64EncodedString())"
        let index: String = timestamp.leafIndex.map { ", leaf index \($0)" } ?? ""
        return "\(route.rawValue): \(signer)\(operatorName.map { " (\($0))" } ?? ""), \(timestamp.timeText)\(index): "
            + (counts ? "counts, " : "does not count, ") + explanation
    }

    private var explanation: String {
        let since: String = log?.stateSince.map { " at \($0.timestamp)" } ?? ""
        return switch standing {
        case .current, .logNotCurrent: log?.state.map { "the log is \($0.rawValue)" } ?? "the log has no state"
        case .beforeRetirement: "it predates the log's retirement\(since)"
        case .mimicLog: "the log is a mimic, whose private key is public"
        case .unknownLog: "the log is not in the list"
        case .badSignature: "the signature does not verify"
        case .fromTheFuture: "its time is in the future"
        case .outsideInterval: "the certificate's notAfter is outside the log's temporal_interval"
        case .afterReadOnly: "the log had become read-only\(since)"
        case .afterRetirement: "the log had retired\(since)"
        case .retiredAndNotEmbedded: "the log is retired, and the SCT is not embedded"
        }
    }
}
