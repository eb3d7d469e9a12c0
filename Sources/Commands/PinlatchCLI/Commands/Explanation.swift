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
            self.topic = topic
            self.statement = statement
            self.details = details
            self.keyPath = keyPath
        }
    }

    let rules: HostRules
    let policy: TransportPolicy
    private let rootsFile: String?
    let now: Date

    init(host: HostName, policy: TransportPolicy, rootsFile: String?, now: Date) {
        rules = policy.rules(for: host)
        self.policy = policy
        self.rootsFile = rootsFile
        self.now = now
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
        let withheld = rules.withheldExemption.map {
            [Item("exemption", "too broad to reach this host", from: $0.keyPath)]
        }
        let pins: [Item] = rules.pinSets.isEmpty ? [Item("pins", "none", from: nil)] : rules.pinSets.map(item)
        let groups: [[Item]] = [
            unlisted.compactMap { $0 }, connection, withheld ?? [], [anchors], pins, [transparency], revocation,
            [clientIdentity, reports], updates,
        ]
        return groups.flatMap { $0 }
    }

    var weakenings: [Item] {
        var found: [Item] = []
        for set in rules.pinSets {
            let others = rules.pinSets.filter { $0.source != set.source && !$0.isReportOnly }
            if set.isReportOnly {
                let holding = others.filter { $0.applies(at: now) && !hasLapsed($0) }
                found.append(
                    Item(
                        "ReportOnly", "a pin failure is reported and let through",
                        holding.map { "the pins of \($0.source.keyPath) still hold" }, from: set.source.keyPath))
            }
            if set.whenPinsExpire == .unpin {
                let holding = others.filter { ($0.lapse ?? .distantFuture) > (set.lapse ?? .distantFuture) }
                found.append(
                    Item(
                        "unpin", "the pins stop applying once they have all ended",
                        holding.map { "the pins of \($0.source.keyPath) hold after that" }, from: set.source.keyPath))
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
        if hasLapsed(set) {
            return Item("pins", "all have ended, and no longer apply", details, from: set.source.keyPath)
        }
        let start = set.applies(at: now) ? nil : set.appliesFrom.map { " from \($0.timestamp)" }
        let statement = (set.isReportOnly ? "one should match" : "one must match") + (start ?? "")
        return Item("pins", statement, details, from: set.source.keyPath)
    }

    private func hasLapsed(_ set: PinSet) -> Bool { set.lapse.map { $0 <= now } ?? false }

    private func describe(_ window: ValidityWindow) -> String {
        let edges: [String?] = [
            window.notBefore.map { "  from \($0.timestamp)" }, window.notAfter.map { "  until \($0.timestamp)" },
            window.contains(now) ? nil : "  (not in force)",
        ]
        return edges.compactMap { $0 }.joined()
    }
}
