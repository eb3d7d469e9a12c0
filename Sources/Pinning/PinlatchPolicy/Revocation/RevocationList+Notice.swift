import FoundationEssentials
import PinlatchOpenSSL
import PinlatchSupport

extension ParsedRevocationList {
    /// The last quarter of its life, and at most 30 days: a CA that issues daily must not be warned of all the time.
    package var noticeStart: Date {
        guard let nextUpdate else { return .distantFuture }
        return nextUpdate - min(nextUpdate.timeIntervalSince(thisUpdate) / 4, 30 * 86_400)
    }
}

extension [ParsedRevocationList] {
    /// Says that these lists, which stand in for each other, are about to go stale or have. Nil if there is time.
    package func notice(at now: Date) -> String? {
        var last: ParsedRevocationList?
        // A list that is not yet valid helps only if it leaves no gap.
        for list in sorted(by: { $0.thisUpdate < $1.thisUpdate }) {
            let end = last?.nextUpdate ?? .distantPast
            if list.thisUpdate <= Swift.max(now, end), (list.nextUpdate ?? .distantPast) > end { last = list }
        }
        guard let last, let end = last.nextUpdate, last.noticeStart <= now else { return nil }
        return "the CRL of \(last.issuer) \(now < end ? "goes stale at" : "is stale since") \(end.timestamp)"
    }
}

extension RevocationList {
    /// The notices for a host's lists, when no chain is at hand to say which of them matter.
    static func notices(for lists: [RevocationList], at now: Date) -> [String] {
        Dictionary(grouping: lists.map(\.parsed), by: \.series).values
            .compactMap { $0.notice(at: now) }.sorted()
    }
}
