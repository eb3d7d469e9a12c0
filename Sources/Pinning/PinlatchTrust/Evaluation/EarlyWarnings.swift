import FoundationEssentials
import PinlatchOpenSSL
import PinlatchSupport

/// What an operator must learn while a host still passes. None of it changes a decision.
struct EarlyWarnings {
    private static let notice: TimeInterval = 30 * 86_400

    /// The moment at which all pins of a set, or all anchors, have ended.
    private struct Ending {
        let subject: String
        let date: Date
        let effect: String
        let source: RuleSource
    }

    private let rules: HostRules
    private let endings: [Ending]

    init(for rules: HostRules) {
        self.rules = rules
        var endings: [Ending] = rules.pinSets.compactMap { pinSet in
            let isHandedOver = rules.pinSets.contains { $0.appliesFrom != nil && $0.appliesFrom == pinSet.lapse }
            let unpinning = isHandedOver ? "held to its parent's pins" : "unpinned"
            let effect: String =
                pinSet.whenPinsExpire == .unpin ? unpinning : pinSet.isReportOnly ? "reported" : "refused"
            return pinSet.end.map { Ending(subject: "pins", date: $0, effect: effect, source: pinSet.source) }
        }
        if let anchors = rules.anchors, let end = ValidityWindow.end(of: anchors.anchors.map(\.window)) {
            endings.append(Ending(subject: "anchors", date: end, effect: "refused", source: anchors.source))
        }
        self.endings = endings
    }

    /// When a warning starts. A verdict ends there, so that a pooled connection is judged again and raises it. The
    /// pins' own edges, at which a backup can come into use, are `PinCheck`'s, and a CRL's are its check's.
    var changes: [Date] { endings.map { $0.date - Self.notice } }

    /// `chain` is the path that passed, if one did.
    func events(on chain: ValidatedChain?, at now: Date) -> [TrustEvent] {
        let ending: [TrustEvent] = endings.filter { $0.date - Self.notice <= now && now < $0.date }.map {
            TrustEvent(
                .pinsEnding, host: rules.host,
                message: "the \($0.subject) of \(rules.host) end at \($0.date.timestamp), and it is \($0.effect) "
                    + "from then on (\($0.source))")
        }
        guard let chain else { return ending }
        return ending
            + rules.pinSets.filter { $0.applies(at: now) }.compactMap { Self.backupEvent(of: $0, on: chain, at: now) }
            + revocationListEvents(on: chain, at: now)
    }

    private func revocationListEvents(on chain: ValidatedChain, at now: Date) -> [TrustEvent] {
        guard let source = rules.revocationListsSource else { return [] }
        let lists = rules.revocationLists.map(\.parsed)
        return IssuerLists.along(chain, among: lists, at: now).compactMap { $0.covering.notice(at: now) }.map {
            TrustEvent(
                .revocationListEnding, host: chain.host,
                message: "\($0), and \(chain.host) is refused from then on (\(source))")
        }
    }

    /// A policy marks no pin as a backup, so the order of the list stands for that.
    private static func backupEvent(of pinSet: PinSet, on chain: ValidatedChain, at now: Date) -> TrustEvent? {
        let pins: [Pin] = pinSet.pins
        guard let used = pins.firstIndex(where: { $0.window.contains(now) && $0.matches(chain) }), used > 0 else {
            return nil
        }
        let passedOver: Pin? = pins[..<used].first { $0.window.contains(now) }
        let hasSpare: Bool = pins.contains { now < $0.window.notAfter ?? .distantFuture && !$0.matches(chain) }
        guard passedOver != nil || !hasSpare else { return nil }

        let detail: String = passedOver.map { "not on \($0.keyHash)" } ?? "and no other is left"
        return TrustEvent(
            .backupPinInUse, host: chain.host,
            message: "\(chain.host) passed on the backup pin \(pins[used].keyHash), \(detail) (\(pinSet.source))")
    }
}
