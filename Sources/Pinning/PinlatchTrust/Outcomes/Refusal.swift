import FoundationEssentials
import PinlatchSupport

/// The policy forbids a connection. The refused peer received no part of the request, unless `wasUnderWay` is set.
/// After a redirect, the hosts before it have had their own requests.
///
/// Its description gives the cause, the evidence, the rule and the next step. It holds nothing of the request but the
/// host, so it is safe to log.
public struct Refusal: PinlatchError {
    /// The kind of rule that was broken.
    public let code: Code
    /// The host that was refused.
    public let host: HostName
    /// The cause, in one line.
    public let reason: String
    /// The certificates that the server sent, in its order. Empty if the refusal came before any.
    public package(set) var presentedChain: [X509Certificate] = []
    /// The path that was validated before a pin or a later check refused it; nil if no path was valid.
    public package(set) var validatedChain: ValidatedChain?
    /// Where the policy states the rule; nil for a default.
    public let rule: RuleSource?
    /// The pins that failed; nil for the other kinds of refusal.
    public package(set) var pinSet: PinSet?

    /// Whether the request had begun to go out on a connection that had passed, so that the server may have acted on it.
    /// Then a new policy came, or a pin or an anchor ended, or that connection died and the next was refused.
    public package(set) var wasUnderWay: Bool = false
    /// Set if this machine's clock is the likely cause: a time that it has yet to reach, and by which a trusted CA had
    /// issued a certificate of the chain.
    public internal(set) var clockIsBefore: Date?

    package var evidence: [Evidence]
    package var remedy: String
    /// How many checks on `validatedChain` came before the one that refused.
    var checksPassed: Int = 0
    /// Whether a staple that the host doesn't need broke the handshake, so that one which asks for none may succeed.
    package internal(set) var mayPassWithoutStaple: Bool = false

    package init(
        _ code: Code, host: HostName, reason: String, evidence: [Evidence] = [], rule: RuleSource? = nil, remedy: String
    ) {
        self.code = code
        self.host = host
        self.reason = reason
        self.evidence = evidence
        self.rule = rule
        self.remedy = remedy
    }

    /// Makes up a refusal, as a middleware or a test may.
    public init(_ code: Code, host: HostName, _ reason: String, wasUnderWay: Bool = false) {
        self.init(code, host: host, reason: reason, remedy: "This refusal was made by the app's own code.")
        self.wasUnderWay = wasUnderWay
    }

    /// Whether the host's pins or anchors refused it.
    package var isOfPinsOrAnchors: Bool {
        code == .pinMismatch || code == .pinsExpired || (code == .untrustedChain && rule != nil)
    }

    /// The whole account, on several lines, starting `refused (CODE): `.
    public var description: String {
        let details: [String] = evidence.flatMap { ["  " + $0.heading] + $0.lines.map { "    " + $0 } }
        return (["refused (\(code)): \(reason)"] + details + ["  " + remedy]).map(\.printable).joined(separator: "\n")
    }
}

/// A titled list in a refusal's description.
package struct Evidence: Sendable {
    package let heading: String
    package let lines: [String]

    package init(_ heading: String, _ lines: [String] = []) {
        self.heading = heading
        self.lines = lines
    }

    package init(_ heading: String, chain: [X509Certificate]) {
        self.init(heading, chain.map { "\($0.keyHash)  \($0.subject)" })
    }
}
