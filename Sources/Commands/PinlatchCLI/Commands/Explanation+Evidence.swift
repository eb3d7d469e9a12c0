import Foundation
import Pinlatch
import PinlatchSupport

/// The rules about what is known of a certificate beyond its chain: its logging and its revocation.
extension Explanation {
    /// A stale list under `skip` requires nothing.
    var requiresTransparency: Bool { rules.transparency.map { !$0.isSkipped(at: now) } ?? false }

    var transparency: Item {
        guard let rule = rules.transparency else { return Item("transparency", "not required", from: nil) }
        let isStale = rule.staleness(at: now) != nil
        let isEarly = now < rule.freshFrom
        let statement: String =
            switch (isStale, rule.whenStale) {
            case (true, .skip) where rule.isSkipped(at: now): "not checked, as the log list is stale"
            case (true, .refuse): "can't be met, as the log list is \(isEarly ? "dated in the future" : "stale")"
            default: rule.isReportOnly ? "expected" : "required"
            }
        let age: String =
            if rule.staleFrom == .distantPast {
                "stale, as it has no date"
            } else if isEarly {
                "dated in the future, and not fresh before \(rule.freshFrom.timestamp)"
            } else {
                "\(isStale ? "stale since" : "fresh until") \(rule.staleFrom.timestamp)"
            }
        let details: [String] = [
            "logs in the list: \(rule.logList.logs.count)", "the list is \(age)",
            "WhenStale: \(rule.whenStale.rawValue)",
        ]
        return Item("transparency", statement, details, from: rule.source.keyPath)
    }

    var revocation: [Item] {
        let staples: String =
            switch rules.stapling {
            case .ignore: "ignored unless it says revoked"
            case .check: "checked if one comes, and required of a must-staple certificate"
            case .require: "required"
            }
        return [
            Item(
                "blocked keys", rules.blockedKeys.isEmpty ? "none" : "refused anywhere on the path",
                rules.blockedKeys.map(\.description).sorted(), from: rules.blockedKeysSource?.keyPath),
            Item(
                "revocation lists", rules.revocationLists.isEmpty ? "none" : "\(rules.revocationLists.count)",
                from: rules.revocationListsSource?.keyPath),
            Item("OCSP staple", staples, from: rules.staplingSource?.keyPath),
        ]
    }

    var transparencyWeakenings: [Item] {
        guard let rule = rules.transparency else { return [] }
        var found: [Item] = []
        if rule.isReportOnly {
            found.append(
                Item("ReportOnly", "a transparency failure is reported and let through", from: rule.source.keyPath))
        }
        if rule.whenStale == .skip {
            found.append(
                Item(
                    "WhenStale", "transparency is not checked while the log list is stale",
                    from: policy.logListSource?.keyPath))
        }
        return found
    }
}
