import FoundationEssentials
import PinlatchOpenSSL
import PinlatchSupport

/// Checks the OCSP response that the server stapled for its own certificate (RFC 6960 §3.2).
struct StapleCheck: TimedCheck {
    /// A server may staple an answer that is seconds old, by a clock other than ours.
    static let clockSkew: TimeInterval = 5 * 60
    /// How long an answer with no nextUpdate lasts.
    static let maximumAge: TimeInterval = 24 * 60 * 60

    private let rules: HostRules
    private let chain: ValidatedChain
    private let now: Date
    /// Nil if none came.
    private let staple: Result<Staple, RevocationFault>?

    init(rules: HostRules, chain: ValidatedChain, evidence: HandshakeEvidence, now: Date) {
        self.rules = rules
        self.chain = chain
        self.now = now
        staple = evidence.ocspResponse.map { der in
            Result { () throws(RevocationFault) in try Staple(der: der, for: chain) }
        }
    }

    var changes: [Date] {
        guard case .success(let staple) = staple else { return [] }
        if rules.stapling == .ignore, staple.answers.allSatisfy({ $0.revocation == nil }) { return [] }
        return staple.answers.flatMap { [$0.start, $0.end] }
            + staple.responders.flatMap { [$0.value.notBefore, $0.value.expiry] }
    }

    func run() throws(Refusal) {
        do { try check() } catch { throw chain.refusal(for: error, by: rules.staplingSource) }
    }

    private func check() throws(RevocationFault) {
        guard rules.stapling != .ignore else { return try checkNotRevoked() }
        guard let staple = try staple?.get() else { return try checkNoneIsNeeded() }
        try staple.checkSigner(by: rules, at: now)
        try checkStatus(in: staple)
        try checkFreshness(of: staple)
    }

    /// Only the CA's word counts here. It counts whatever its dates: a revocation is for good, unless it is a hold.
    private func checkNotRevoked() throws(RevocationFault) {
        guard case .success(let staple) = staple else { return }
        let standing = staple.answers.filter { $0.revocation?.isHold != true || ($0.start <= now && now < $0.end) }
        guard let record = standing.compactMap(\.revocation).first else { return }
        do { try staple.checkSigner(by: rules, at: now) } catch { return }
        throw RevocationFault(revoked: staple.leaf, of: chain.host, record, by: "the stapled OCSP response")
    }

    /// A CA's must-staple binds the certificates below it (RFC 7633 §4.2.2).
    private func checkNoneIsNeeded() throws(RevocationFault) {
        let demand =
            rules.stapling == .require
            ? "one is required" : chain.members.first { $0.parsed.demandsStaple }.map { "\($0.name) is must-staple" }
        guard let demand else { return }
        throw RevocationFault(
            "\(chain.host) stapled no OCSP response, and \(demand)",
            remedy: "Either something intercepts this connection, or the server must turn stapling on.")
    }

    private func checkStatus(in staple: Staple) throws(RevocationFault) {
        guard !staple.answers.isEmpty else {
            throw staple.fault("is for another certificate", "The server needs the response for its current one.")
        }
        for case .revoked(let record) in staple.answers.map(\.status) {
            throw RevocationFault(revoked: staple.leaf, of: chain.host, record, by: "the stapled OCSP response")
        }
        for case .unknown in staple.answers.map(\.status) {
            throw staple.fault("gives the status unknown", "The CA's responder has no record of the certificate.")
        }
        let fields: [ExtensionField] = staple.response.extensions + staple.answers.flatMap(\.extensions)
        if let field = fields.first(where: \.isCritical) {
            throw staple.fault(
                "has the critical extension \(field.name), which is not supported", "The responder must leave it out.")
        }
    }

    private func checkFreshness(of staple: Staple) throws(RevocationFault) {
        if staple.answers.contains(where: { $0.start <= now && now < $0.end }) { return }
        guard let newest = staple.answers.max(by: { $0.thisUpdate < $1.thisUpdate }) else { return }
        let predicate: String =
            now < newest.start
            ? "is not valid until \(newest.thisUpdate.timestamp)"
            : newest.nextUpdate.map { "is stale since \($0.timestamp)" }
                ?? "is stale: it has no nextUpdate, and dates from \(newest.thisUpdate.timestamp)"
        throw staple.fault(predicate, "Either the server needs a current one, or the time is not \(now.timestamp).")
    }
}

extension HostRules {
    /// For a staple on which OpenSSL ends the handshake, so that no check sees it.
    package var unreadableStapleRefusal: Refusal {
        var refusal = Refusal(
            .revoked, host: host, reason: "the OCSP response that \(host) stapled is empty, too long or badly framed",
            rule: staplingSource, remedy: "The server must staple its CA's answer, whole and in DER.")
        refusal.mayPassWithoutStaple = stapling == .ignore
        return refusal
    }
}

extension OCSPResponse.SingleResponse {
    fileprivate var revocation: RevocationRecord? {
        if case .revoked(let record) = status { record } else { nil }
    }

    fileprivate var start: Date { thisUpdate - StapleCheck.clockSkew }
    fileprivate var end: Date { (nextUpdate ?? thisUpdate + StapleCheck.maximumAge) + StapleCheck.clockSkew }
}
