import FoundationEssentials
import PinlatchOpenSSL
import PinlatchSupport

/// One set of pins, held against one path.
struct PinCheck: TimedCheck {
    private let pinSet: PinSet
    private let chain: ValidatedChain
    private let now: Date

    init(_ pinSet: PinSet, _ chain: ValidatedChain, _ now: Date) {
        self.pinSet = pinSet
        self.chain = chain
        self.now = now
    }

    var changes: [Date] { pinSet.pins.flatMap(\.window.edges) + [pinSet.appliesFrom].compactMap { $0 } }

    func run() throws(Refusal) {
        if pinSet.applies(at: now) { try pinSet.check(chain, at: now) }
    }
}

extension PinSet {
    /// When the last pin ends, or nil if one never does.
    var end: Date? { ValidityWindow.end(of: pins.map(\.window)) }

    /// One pin that is in force must match the path.
    fileprivate func check(_ chain: ValidatedChain, at now: Date) throws(Refusal) {
        let current: [Pin] = pins.filter { $0.window.contains(now) }
        if current.contains(where: { $0.matches(chain) }) { return }

        if let end, end <= now {
            if whenPinsExpire == .unpin { return }
            throw refusal(
                .pinsExpired, of: chain, "the last pin of \(chain.host) ended at \(end.timestamp)",
                remedy: "The app needs a policy with a current pin.")
        }
        if pins.contains(where: { $0.matches(chain) }) {
            throw refusal(
                .pinMismatch, of: chain, "the pin that matches \(chain.host) is not in force at \(now.timestamp)",
                remedy: "Either the server's key and the pin's window are out of step, or the clock is wrong.")
        }
        if current.contains(where: { $0.certificate != nil && $0.matchesKey(in: chain) }) {
            throw refusal(
                .pinMismatch, of: chain, "no pinned certificate is in the certificate chain of \(chain.host)",
                remedy: "The key is the same, so the certificate was renewed. A pin on the key would outlast renewals.")
        }
        let pinned = Set<Data>(pins.map(\.keyHash.bytes))
        let mistaken: X509Certificate? = chain.certificates.first {
            (try? $0.der.sha256()).map(pinned.contains) == true
        }
        throw refusal(
            .pinMismatch, of: chain, "no pinned key is in the certificate chain of \(chain.host)",
            remedy: mistaken.map {
                "One pin is the fingerprint of the certificate \($0.subject), not its key's hash. Write \($0.keyHash)."
            }
                ?? "Either something intercepts this connection, or the server's key changed.")
    }

    private func refusal(_ code: Refusal.Code, of chain: ValidatedChain, _ reason: String, remedy: String) -> Refusal {
        var refusal = Refusal(
            code, host: chain.host, reason: reason,
            evidence: [chain.evidence, Evidence("pinned by \(source)", pins.map(\.line))], rule: source, remedy: remedy)
        refusal.pinSet = self
        return refusal
    }
}

extension Pin {
    func matches(_ chain: ValidatedChain) -> Bool {
        certificate.map(candidates(in: chain).contains) ?? matchesKey(in: chain)
    }

    fileprivate func matchesKey(in chain: ValidatedChain) -> Bool {
        candidates(in: chain).contains { $0.keyHash == keyHash }
    }

    private func candidates(in chain: ValidatedChain) -> ArraySlice<X509Certificate> {
        if position == .leaf { return chain.certificates.prefix(1) }
        return chain.certificates.dropFirst(position == .ca ? 1 : 0)
    }

    fileprivate var line: String {
        let place: String = position == .leaf ? "  leaf only" : position == .ca ? "  CA only" : ""
        return "\(keyHash)" + (certificate == nil ? "" : "  whole certificate") + place + window.annotation
    }
}

extension ValidityWindow {
    /// When the last of the windows closes, or nil if one stays open.
    static func end(of windows: [ValidityWindow]) -> Date? {
        let ends: [Date] = windows.compactMap(\.notAfter)
        return ends.count == windows.count ? ends.max() : nil
    }

    var edges: [Date] { [notBefore, notAfter].compactMap { $0 } }

    /// The window's edges, to follow a pin or an anchor in a refusal.
    var annotation: String {
        (notBefore.map { "  from \($0.timestamp)" } ?? "") + (notAfter.map { "  until \($0.timestamp)" } ?? "")
    }
}
