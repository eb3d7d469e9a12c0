import FoundationEssentials
import PinlatchCurl
import PinlatchOpenSSL
import PinlatchSupport

/// Stands between one attempt and the wire, and knows nothing of HTTP. It judges a new connection in its handshake,
/// checks the verdict of any connection before the first byte, and judges it again if the policy changes under way.
///
/// `@unchecked Sendable`: only the thread or queue that drives libcurl, or the holder of a `Link`'s lock, touches the
/// variables, and `report` is written once, before the caller is resumed to read it.
package final class ConnectionGate: TransferGate, HandshakeJudge, @unchecked Sendable {
    /// Why the gate kept an attempt back.
    package indirect enum Obstacle {
        case refused(Refusal)
        /// A pooled connection passed once, and doesn't now.
        case staleConnection(Refusal)
        case policyReplaced
        /// The app's checks had not answered.
        case undecided(CheckRunner.Inquiry)
    }

    package struct Report {
        package var obstacle: Obstacle?
        /// The connection that was admitted.
        var details: TLSDetails?
        /// The app's handlers that may still be running.
        var handlers: HandlerQueue?
        /// Those of a connection that this attempt opened, and of the one that it went out on.
        fileprivate var ownExchange: CertificateExchange?
        fileprivate var admittedExchange: CertificateExchange?
    }

    package private(set) var report: Report = .init()
    private let destination: Destination
    private let route: Route
    private let term: PolicyTerm
    /// Whatever policy is in force, or nil if it never changes.
    private let termInForce: Locked<PolicyTerm>?

    /// Without one, the app's checks run on the thread that makes the handshake.
    private let checkRunner: CheckRunner?

    /// A request's transfer outlives an aged staple or certificate. A connection that may last for good doesn't.
    private let isLongLived: Bool

    private let connectLimit: Duration
    private let deadline: ContinuousClock.Instant?

    private var findings: Report
    private var stamp: ConnectionStamp?
    /// What an https proxy showed, if this attempt opened the connection to it.
    private var proxy: ProxyCredentials?
    /// The last policy to have accepted the transfer.
    private var accepting: PolicyTerm
    /// Whether the connection has merely aged under that policy, which is no reason to end a transfer.
    private var isSpared: Bool = false

    init(
        to destination: Destination, along route: Route, term: PolicyTerm, termInForce: Locked<PolicyTerm>? = nil,
        handlers: HandlerQueue? = nil, checkRunner: CheckRunner? = nil, isLongLived: Bool = false,
        connectLimit: Duration = TimeLimits().connect, deadline: ContinuousClock.Instant? = nil
    ) {
        self.checkRunner = checkRunner
        self.connectLimit = connectLimit
        self.deadline = deadline
        self.isLongLived = isLongLived
        self.destination = destination
        self.route = route
        self.term = term
        self.termInForce = termInForce
        accepting = term
        findings = Report(handlers: handlers)
    }

    /// The limit of a wait that begins now and that libcurl doesn't time: for the app's checks, a TPM or a stream.
    var endOfWait: ContinuousClock.Instant {
        let end: ContinuousClock.Instant = .now + connectLimit
        return min(end, deadline ?? end)
    }

    package func settle() { report = findings }

    /// What the app is told of an attempt that failed.
    package func error(for failure: TransferFailure) -> any Error {
        let host: HostName = destination.origin.host
        switch (failure.kind, report.obstacle) {
        case (.cancelled, _), (.withdrawn, _): return failure.error(for: host)
        case (_, .refused(let refusal)), (_, .staleConnection(let refusal)): return refusal
        case (.chainTooLarge, _): return PresentedChain.oversizeRefusal(of: host)
        case (.barred, _):
            return NetworkError(.tls, host: host, "the connection carries no verdict, so nothing was sent")
        case (.tls, _), (.connectionLost, _):
            let plain = NetworkError(failure, host: host)
            return report.ownExchange?.error(for: destination.rules) ?? report.admittedExchange?.error(
                for: destination.rules)
                ?? (report.ownExchange ?? report.admittedExchange)?.annotate(plain, isOwn: report.ownExchange != nil)
                ?? plain
        default: return failure.error(for: host)
        }
    }

    // MARK: A new connection

    package func judge(forProxy: Bool) -> (any HandshakeJudge)? {
        guard forProxy else { return self }
        return destination.proxy.map { server in
            ProxyJudge(host: server.host, term: term, asksForStaple: route.asksForStaple(from: server.host)) {
                [self] outcome in
                switch outcome {
                case .success(let shown): proxy = shown
                case .failure(let refusal): bar(.refused(refusal))
                }
            }
        }
    }

    package var offer: HandshakeOffer {
        destination.rules.offer(askingForStaple: route.asksForStaple(from: destination.origin.host))
    }

    package func accepts(_ server: ServerCredentials, on connection: ClientConnection) -> Bool {
        guard term.isCurrent else { return bar(.policyReplaced) }
        let presented = PresentedChain(server)
        let judgement: Judgement
        switch checkRunner?.judge(presented, by: destination.rules, at: term.now()) {
        case nil: judgement = term.evaluator.judge(presented, by: destination.rules, at: term.now())
        case .given(let given): judgement = given
        case .pending(let inquiry): return bar(.undecided(inquiry))
        }
        publish(judgement.events.filter { $0.kind != .refused }, under: term)
        switch judgement.result {
        case .success(let verdict):
            return connection.attach(
                ConnectionStamp(verdict, of: presented, in: term, exchange: exchange, proxy: proxy))
        case .failure(let refusal):
            return bar(.refused(refusal))
        }
    }

    package func negotiationFailed(_ failure: NegotiationFailure) {
        bar(.refused(destination.rules.refusal(for: failure)))
    }

    /// The identity needs what a request needs: a verdict that is good for this host, now, under the current policy.
    package func answersCertificateRequest(on connection: ClientConnection) -> Bool {
        guard let stamp = connection.attachment as? ConnectionStamp, isGood(stamp) else { return false }
        return exchange.answer(with: destination.rules.clientIdentity, on: connection, until: endOfWait)
    }

    package func serverObjected(_ alert: String) { exchange.note(alert: alert) }

    package func declinedRenegotiation() { exchange.noteRenegotiation() }

    /// Made on first use, since most attempts find a connection open.
    private var exchange: CertificateExchange {
        let exchange: CertificateExchange = findings.ownExchange ?? CertificateExchange()
        findings.ownExchange = exchange
        return exchange
    }

    // MARK: Every attempt

    /// The connection that has been admitted, for a caller on the engine's thread.
    var admitted: TLSDetails? { findings.details }

    package func admits(_ connection: ClientConnection?) -> Bool {
        guard destination.origin.isSecure else { return term.isCurrent || bar(.policyReplaced) }
        guard let connection, let stamp = connection.attachment as? ConnectionStamp, isGood(stamp) else { return false }
        self.stamp = stamp
        findings.details = stamp.details(of: connection)
        findings.admittedExchange = stamp.exchange
        // An obstacle means that nothing went out, so one from another address must not outlive this.
        findings.obstacle = nil
        return true
    }

    private func isGood(_ stamp: ConnectionStamp) -> Bool {
        guard term.isCurrent else { return bar(.policyReplaced) }
        guard stamp.term === term, stamp.host == destination.origin.host else { return false }
        let now: Date = term.now()
        if stamp.verdict.holds(at: now) { return true }

        let judgement: Judgement = term.evaluator.judge(stamp.presented, by: destination.rules, at: now)
        do { stamp.verdict = try judgement.result.get() } catch { return bar(.staleConnection(error)) }
        publish(judgement.events, under: term)
        return term.isCurrent || bar(.policyReplaced)
    }

    // MARK: A transfer under way

    package func objection() -> (any Error)? {
        let now: Date = term.now()
        if accepting.isCurrent, isSpared || stamp.map({ lasts($0.verdict, at: now) }) != false { return nil }

        let current: PolicyTerm = termInForce?.current ?? term
        do throws(Refusal) {
            try review(under: current, at: now)
            accepting = current
            isSpared = false
            return nil
        } catch let refusal where current === accepting && !isLongLived && !refusal.isOfPinsOrAnchors {
            // A staple or a certificate that has run out says nothing against a server that has a new one by now.
            isSpared = true
            return nil
        } catch {
            var refusal: Refusal = error
            refusal.wasUnderWay = true
            refusal.remedy += " The connection had passed, so the request had begun to go out; it has been ended."
            publish([TrustEvent(refused: refusal)], under: current, port: destination.port(of: refusal.host))
            return refusal
        }
    }

    private func lasts(_ verdict: Verdict, at now: Date) -> Bool {
        isLongLived ? verdict.holds(at: now) : verdict.validity.contains(now)
    }

    /// Everything that a new connection would be asked, put to the one in use.
    private func review(under current: PolicyTerm, at now: Date) throws(Refusal) {
        let rules: HostRules = current.evaluator.policy.rules(for: destination.origin.host)
        try current.check(rules, allow: destination.origin, along: route)
        try (stamp?.proxy ?? proxy)?.check(under: current)
        guard let stamp, let details = findings.details else { return }
        try rules.check(version: details.version, cipherSuite: details.cipherSuite)
        // Another transfer on the connection may have had it judged already.
        if stamp.term === current, lasts(stamp.verdict, at: now) { return }

        let judgement: Judgement = current.evaluator.judge(stamp.presented, by: rules, at: now)
        stamp.verdict = try judgement.result.get()
        stamp.term = current
        publish(judgement.events, under: current)
    }

    private func publish(_ events: [TrustEvent], under term: PolicyTerm, port: Int? = nil) {
        guard !events.isEmpty else { return }
        findings.handlers = findings.handlers ?? HandlerQueue()
        term.publish(events, port: port ?? destination.origin.port, on: findings.handlers)
    }

    @discardableResult
    private func bar(_ obstacle: Obstacle) -> Bool {
        findings.obstacle = findings.obstacle ?? obstacle
        return false
    }
}

/// The verdict that a connection carries, with the evidence for judging it again. Only gates use it.
private final class ConnectionStamp {
    var verdict: Verdict { didSet { knownDetails = nil } }
    /// The policy that gave the verdict.
    var term: PolicyTerm
    let host: HostName
    let presented: PresentedChain
    let exchange: CertificateExchange
    let proxy: ProxyCredentials?
    private var knownDetails: TLSDetails?

    init(
        _ verdict: Verdict, of presented: PresentedChain, in term: PolicyTerm, exchange: CertificateExchange,
        proxy: ProxyCredentials?
    ) {
        self.verdict = verdict
        self.term = term
        host = verdict.chain.host
        self.presented = presented
        self.exchange = exchange
        self.proxy = proxy
    }

    func details(of connection: ClientConnection) -> TLSDetails {
        let details: TLSDetails = knownDetails ?? TLSDetails(of: connection, chain: verdict.chain)
        knownDetails = details
        return details
    }
}
