import Foundation
import Pinlatch
import PinlatchFetch
import PinlatchSupport

/// A host's rules in words.
struct Explanation {
    struct Item {
        let topic: String
        let statement: String
        let details: [String]
        /// Nil for a default.
        let keyPath: String?

        init(_ topic: String, _ statement: String, _ details: [String] = [], from keyPath: String?) {
            (self.topic, self.statement, self.details, self.keyPath) = (topic, statement, details, keyPath)
        }
    }

    let rules: HostRules
    let policy: TransportPolicy
    private let rootsFile: String?
    let now: Date

    init(host: HostName, policy: TransportPolicy, rootsFile: String?, now: Date) {
        rules = policy.rules(for: host)
        (self.policy, self.rootsFile, self.now) = (policy, rootsFile, now)
    }

    /// Pins that have ended under `unpin` don't count.
    var isPinned: Bool { rules.anchors != nil || !rules.pinSets.allSatisfy(hasLapsed) }

    var items: [Item] {
        let unlisted: [Item?] = [rules.unlistedRefusal.map { Item("host", "refused as unlisted", from: $0.keyPath) }]
        let connection: [Item] = [
            Item("http", rules.allowsCleartext ? "allowed" : "refused", from: rules.cleartextSource?.keyPath),
            Item("minimum TLS", rules.minimumTLS.description, from: rules.minimumTLSSource?.keyPath),
            Item(
                "forward secrecy", rules.requiresForwardSecrecy ? "required" : "not required",
                from: rules.forwardSecrecySource?.keyPath),
        ]
        let pins: [Item] = rules.pinSets.isEmpty ? [Item("pins", "none", from: nil)] : rules.pinSets.map(item)
        let groups: [[Item]] = [
            unlisted.compactMap { $0 }, connection, [anchors], pins, [transparency], revocation,
            [clientIdentity, reports], updates,
        ]
        return groups.flatMap { $0 }
    }

    var weakenings: [Item] {
        var found: [Item] = []
        for set in rules.pinSets {
            if set.isReportOnly {
                found.append(Item("ReportOnly", "a pin failure is reported and let through", from: set.source.keyPath))
            }
            if set.whenPinsExpire == .unpin {
                found.append(Item("unpin", "the pins stop applying once they have all ended", from: set.source.keyPath))
            }
        }
        found += transparencyWeakenings
        if let source = policy.additionalAnchorsSource {
            let effect: String =
                rules.anchors == nil ? "trusted beside the roots" : "not used, as this host has Anchors"
            found.append(
                Item("AdditionalAnchors", effect, policy.additionalAnchors.map(\.summary), from: source.keyPath))
        }
        return found
            + policy.droppedRules(for: rules.host).map {
                Item($0.key, "drops the \($0.kind.rawValue) of \($0.parent.keyPath)", from: $0.entry.keyPath)
            }
    }

    private var anchors: Item {
        guard let set = rules.anchors else {
            return Item(
                "roots", rootsFile.map { "those in \($0)" } ?? "the system's", from: rootsFile.map { _ in "--roots" })
        }
        return Item(
            "anchors", "only these are trusted", set.anchors.map { $0.certificate.summary + describe($0.window) },
            from: set.source.keyPath)
    }

    private var clientIdentity: Item {
        guard let identity = rules.clientIdentity else { return Item("client certificate", "none", from: nil) }
        let validity: String = now > identity.certificate.notAfter ? "expired" : "valid until"
        return Item(
            "client certificate", "sent if the server passes and asks for it",
            identity.chain.map(\.summary) + ["\(validity) \(identity.certificate.notAfter.timestamp)"],
            from: rules.clientIdentitySource?.keyPath)
    }

    private func item(for set: PinSet) -> Item {
        let details: [String] = set.pins.map { pin in
            (pin.certificate.map { $0.summary + "  whole certificate" } ?? pin.keyHash.description)
                + (pin.position == .any ? "" : "  \(pin.position.rawValue) only") + describe(pin.window)
        }
        let statement: String =
            hasLapsed(set)
            ? "all have ended, and no longer apply" : set.isReportOnly ? "one should match" : "one must match"
        return Item("pins", statement, details, from: set.source.keyPath)
    }

    private func hasLapsed(_ set: PinSet) -> Bool {
        set.whenPinsExpire == .unpin && set.pins.allSatisfy { $0.window.notAfter.map { $0 <= now } ?? false }
    }

    private func describe(_ window: ValidityWindow) -> String {
        let edges: [String?] = [
            window.notBefore.map { "  from \($0.timestamp)" }, window.notAfter.map { "  until \($0.timestamp)" },
            window.contains(now) ? nil : "  (not in force)",
        ]
        return edges.compactMap { $0 }.joined()
    }
}
