import Foundation
import Pinlatch
import PinlatchSupport

/// Where failures are reported, and where the policy's own updates come from.
extension Explanation {
    var reports: Item {
        guard let rule = rules.reporting else { return Item("reports", "none", from: nil) }
        // An entry with no pins can ask for reports too, and only `Domains` has such entries.
        let pinned: [PinSet] = rules.pinSets.filter { !$0.reportURLs.isEmpty }
        let isOwn: Bool = !Set(pinned.flatMap(\.reportURLs)).isSuperset(of: rule.urls)
        let entries: [String] = pinned.map(\.source.keyPath) + (isOwn ? ["Pinlatch > Domains > \(rule.domain)"] : [])
        return Item(
            "reports", "sent to", rule.urls.map(\.absoluteString), from: entries.joined(separator: " and "))
    }

    var updates: [Item] {
        let source: Item? = policy.updates.map {
            Item(
                "updates", $0.url.absoluteString,
                $0.signingKeys.map { "signed by \($0)" }
                    + ($0.threshold > 1 ? ["\($0.threshold) of these must sign"] : []), from: "Pinlatch > Updates")
        }
        let expiry: String? = policy.expires.map { "accepted as an update until \($0.timestamp)" }
        return [
            source ?? Item("updates", "none", from: nil),
            Item(
                "serial", "\(policy.serial)", expiry.map { [$0] } ?? [],
                from: policy.serial == 0 ? nil : "Pinlatch > Serial"),
        ]
    }
}
