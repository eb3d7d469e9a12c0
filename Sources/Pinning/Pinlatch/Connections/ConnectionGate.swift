import FoundationEssentials
import PinlatchCurl
import PinlatchOpenSSL
import PinlatchSupport

/// Stands between one request and the wire: it judges a new connection in its handshake, and checks the stamp on any
/// connection before the request's first byte, and judges it again if the policy changes or the verdict ends under way.
final class ConnectionGate: TransferGate, HandshakeJudge {
    /// Why the gate kept a request back.
    enum Obstacle {
        case refused(Refusal)
        /// A pooled connection passed once and doesn't now. A new one may, if the server has changed its certificate.
        case staleConnection(Judgement)
        case policyReplaced
    }

    /// Only the engine's thread uses a stamp.
    private struct Record {
        var obstacle: Obstacle?
        var details: TLSDetails?
        /// That of a connection which this request opened.
        var ownExchange: CertificateExchange?
        /// That of the connection that the request went out on, which another request may have opened.
        var admittedExchange: CertificateExchange?
        var stamp: ConnectionStamp?
        /// What an https proxy showed, if this request opened the connection to it.
        var proxy: ProxyCredentials?
        /// The last policy to have accepted the transfer, if that is not the one that it began under.
        var laterTerm: PolicyTerm?
        /// Whether the connection has merely aged under that policy, which is no reason to end a transfer.
        var isSpared: Bool = false
    }

    private let route: Route
    private let rules: HostRules
    private let term: PolicyTerm
    /// Whatever policy is in force, or nil if it never changes.
    private let termInForce: Locked<PolicyTerm>?
    private let record: Locked<Record> = .init(Record())
    private var origin: Origin { route.origin }

    init(along route: Route, rules: HostRules, term: PolicyTerm, termInForce: Locked<PolicyTerm>? = nil) {
        self.route = route
        self.rules = rules
        self.term = term
        self.termInForce = termInForce
    }

    var obstacle: Obstacle? { record.withLock { $0.obstacle } }
    /// The connection that the request went out on.
    var details: TLSDetails? { record.withLock { $0.details } }

    /// Made on first use, since most requests find a connection open.
    private var exchange: CertificateExchange {
        record.withLock { record in
            let exchange: CertificateExchange = record.ownExchange ?? CertificateExchange()
            record.ownExchange = exchange
            return exchange
        }
    }

    /// The error of a transfer that met no obstacle, made to name the client certificate where that was the cause.
    func explaining(_ error: any Error) -> any Error {
        guard let plain = error as? NetworkError, plain.code == .tls || plain.code == .connectionLost else {
            return error
        }
        return exchange.error(for: rules) ?? record.current.admittedExchange?.error(for: rules)
            ?? exchange.annotate(plain)
    }

    // MARK: A new connection

    func judge(forProxy: Bool) -> (any HandshakeJudge)? {
        guard forProxy else { return self }
        return route.proxy.map { proxy in
            ProxyJudge(host: proxy.host, term: term, asksForStaple: route.asksForStaple(from: proxy.host)) {
                [self] outcome in
                switch outcome {
                case .success(let shown): record.withLock { $0.proxy = shown }
                case .failure(let refusal): bar(.refused(refusal))
                }
            }
        }
    }

    var offer: HandshakeOffer { rules.offer(askingForStaple: route.asksForStaple(from: rules.host)) }

    func accepts(_ server: ServerCredentials, on connection: ClientConnection) -> Bool {
        guard term.isCurrent else { return bar(.policyReplaced) }
        let presented = PresentedChain(server)
        let judgement: Judgement = term.evaluator.judge(presented, by: rules, at: term.now())
        switch judgement.result {
        case .success(let verdict):
            term.publish(judgement.events, port: origin.port)
            return connection.attach(
                ConnectionStamp(verdict, of: presented, in: term, exchange: exchange, proxy: record.current.proxy))
        case .failure(let refusal):
            term.publish(judgement.events.filter { $0.kind != .refused }, port: origin.port)
            return bar(.refused(refusal))
        }
    }

    func negotiationFailed(_ failure: NegotiationFailure) { bar(.refused(rules.refusal(for: failure))) }

    /// The identity needs what a request needs: a stamp that is good for this host, now, under the current policy.
    func answersCertificateRequest(on connection: ClientConnection) -> Bool {
        guard let stamp = connection.attachment as? ConnectionStamp, isGood(stamp) else { return false }
        guard term.isCurrent else { return bar(.policyReplaced) }
        return exchange.answer(with: rules.clientIdentity, on: connection)
    }

    func serverObjected(_ alert: String) { exchange.note(alert: alert) }

    // MARK: Every request

    func admits(_ connection: ClientConnection?) -> Bool {
        if origin.isSecure {
            guard let connection, let stamp = connection.attachment as? ConnectionStamp, isGood(stamp) else {
                return false
            }
            let details: TLSDetails = stamp.details(of: connection)
            record.withLock { record in
                record.details = details
                record.admittedExchange = stamp.exchange
                record.stamp = stamp
            }
        }
        guard term.isCurrent else { return bar(.policyReplaced) }
        // An obstacle means that nothing went out, so one from an earlier attempt must not outlive this.
        record.withLock { $0.obstacle = nil }
        return true
    }

    private func isGood(_ stamp: ConnectionStamp) -> Bool {
        guard term.isCurrent else { return bar(.policyReplaced) }
        guard stamp.term === term, stamp.verdict.chain.host == origin.host else { return false }
        let now: Date = term.now()
        if stamp.verdict.holds(at: now) { return true }

        let judgement: Judgement = term.evaluator.judge(stamp.presented, by: rules, at: now)
        guard case .success(let verdict) = judgement.result else { return bar(.staleConnection(judgement)) }
        term.publish(judgement.events, port: origin.port)
        stamp.verdict = verdict
        return true
    }

    // MARK: A transfer under way

    func objection() -> (any Error)? {
        let (stamp, laterTerm, isSpared) = record.withLock { ($0.stamp, $0.laterTerm, $0.isSpared) }
        let accepting: PolicyTerm = laterTerm ?? term
        let now: Date = term.now()
        if accepting.isCurrent, isSpared || stamp?.verdict.validity.contains(now) != false { return nil }

        let current: PolicyTerm = termInForce?.current ?? term
        do throws(Refusal) {
            try review(under: current, at: now)
            record.withLock { record in
                record.laterTerm = current
                record.isSpared = false
            }
            return nil
        } catch let refusal where current === accepting && !refusal.isOfPinsOrAnchors {
            // A staple or a certificate that has run out says nothing against a server that has a new one by now.
            record.withLock { $0.isSpared = true }
            return nil
        } catch {
            var refusal: Refusal = error
            refusal.wasUnderWay = true
            refusal.remedy += " The connection had passed, so the request had begun to go out; it has been ended."
            current.publish([TrustEvent(refused: refusal)], port: route.port(of: refusal.host))
            return refusal
        }
    }

    /// Everything that a new connection would be asked, put to the one in use.
    private func review(under current: PolicyTerm, at now: Date) throws(Refusal) {
        let rules: HostRules = try current.rules(along: route)
        let held: Record = record.current
        try (held.stamp?.proxy ?? held.proxy)?.check(under: current)
        guard let stamp = held.stamp, let details = held.details else { return }
        guard details.version >= rules.minimumTLS else { throw rules.versionRefusal }
        guard details.hasForwardSecrecy || !rules.requiresForwardSecrecy else { throw rules.suiteRefusal }
        // Another transfer on the connection may have had it judged already.
        if stamp.term === current, stamp.verdict.validity.contains(now) { return }

        let judgement: Judgement = current.evaluator.judge(stamp.presented, by: rules, at: now)
        stamp.verdict = try judgement.result.get()
        stamp.term = current
        current.publish(judgement.events, port: origin.port)
    }

    @discardableResult
    private func bar(_ obstacle: Obstacle) -> Bool {
        record.withLock { $0.obstacle = $0.obstacle ?? obstacle }
        return false
    }
}

/// The verdict that a connection carries, with the evidence for judging it again. Only the engine's thread uses it.
private final class ConnectionStamp {
    var verdict: Verdict { didSet { knownDetails = nil } }
    let presented: PresentedChain
    /// The policy that gave the verdict.
    var term: PolicyTerm
    let exchange: CertificateExchange
    let proxy: ProxyCredentials?
    private var knownDetails: TLSDetails?

    init(
        _ verdict: Verdict, of presented: PresentedChain, in term: PolicyTerm, exchange: CertificateExchange,
        proxy: ProxyCredentials?
    ) {
        self.proxy = proxy
        self.exchange = exchange
        self.verdict = verdict
        self.presented = presented
        self.term = term
    }

    func details(of connection: ClientConnection) -> TLSDetails {
        let details: TLSDetails = knownDetails ?? TLSDetails(of: connection, chain: verdict.chain)
        knownDetails = details
        return details
    }
}
