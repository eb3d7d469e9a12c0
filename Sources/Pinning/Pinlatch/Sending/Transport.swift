import FoundationEssentials
import PinlatchCurl
import PinlatchSupport

/// Sends one hop under the policy that is in force. Every request leaves through here.
final class Transport: Sendable {
    let configuration: ClientConfiguration
    let engine: TransferEngine
    private let observer: FailureObserver
    private let term: Locked<PolicyTerm>
    private let cookies: Locked<CookieJar>?

    init(policy: TransportPolicy, configuration: ClientConfiguration, observer: @escaping FailureObserver)
        throws(NetworkError)
    {
        do { engine = try TransferEngine() } catch { throw NetworkError(error, host: nil) }
        self.configuration = configuration
        self.observer = observer
        term = Locked(PolicyTerm(policy, configuration: configuration, observer: observer))
        cookies = configuration.keepsCookies ? Locked(CookieJar()) : nil
    }

    var policy: TransportPolicy { term.current.evaluator.policy }

    var executor: any TaskExecutor { engine.executor }

    func replacePolicy(_ policy: TransportPolicy) {
        let next = PolicyTerm(policy, configuration: configuration, observer: observer)
        term.withLock { term in
            term.end(on: engine)
            term = next
        }
    }

    var cookieJar: CookieJar? { cookies?.current }

    func clearCookies() { cookies?.withLock { $0 = CookieJar() } }

    func admission(to start: String, redirectedBy redirectors: [Origin]) throws(RequestError) -> Admission {
        try Admission(to: start, redirectedBy: redirectors, under: term)
    }

    func send(_ request: PinnedRequest, in exchange: Exchange) async throws -> StreamedResponse {
        if let upgrade = exchange.upgrade { return try await upgrade.send(request, in: exchange, by: self) }
        let (start, resource) = try RequestTarget.split(request.url.absoluteString)
        var admission: Admission = try admission(to: start, redirectedBy: exchange.redirectors)
        admission.runsChecksOnWorkers = true
        let target = RequestTarget(origin: admission.destination.origin, resource: resource)
        let jar: CookieJar? = cookieJar
        let handlers: HandlerQueue? = exchange.lane == .collected && request.onProgress == nil ? nil : HandlerQueue()
        let plan = try TransferPlan(
            request, to: admission.destination, resource: resource, in: exchange,
            streamsPreferHTTP1: configuration.streamsPreferHTTP1,
            cookies: jar?.header(for: target, at: configuration.now()), handlers: handlers)
        var resending = Resending(isIdempotent: plan.isIdempotent, hasRepeatableBody: plan.body?.isRepeatable != false)
        var wasSent: Bool = false
        while true {
            let gate: ConnectionGate
            do {
                gate = try admission.gate(
                    handlers: handlers, isLongLived: plan.isLongLived, connectLimit: exchange.limits.connect,
                    deadline: exchange.deadline)
            } catch {
                throw admission.conclude(error, wasSent: wasSent)
            }
            exchange.meter?.beginAttempt()
            let outcome = await engine.perform(plan, in: admission.pool(for: exchange.lane), gate: gate)
            if let pending = gate.report.handlers { await pending.drain() }

            let failure: TransferFailure
            switch outcome {
            case .success(let result):
                return try response(result, to: request, at: target, by: gate, jar: jar, in: exchange, isWhole: true)
            case .failure(let reported):
                failure = reported
            }
            // Nobody reads the body of a redirect that is followed.
            if let head = failure.partial, exchange.passesOver(head.head), failure.isOfTheBody {
                return try response(head, to: request, at: target, by: gate, jar: jar, in: exchange, isWhole: false)
            }
            if let head = failure.partial?.head, failure.kind != .withdrawn {
                jar?.store(head.fields.values(for: "set-cookie"), from: target, at: configuration.now())
            }
            wasSent = wasSent || failure.delivery != .notSent
            try await admission.recover(from: failure, at: gate, resending: &resending, wasSent: wasSent)
        }
    }

    private func response(
        _ result: TransferResult, to request: PinnedRequest, at target: RequestTarget, by gate: ConnectionGate,
        jar: CookieJar?, in exchange: Exchange, isWhole: Bool
    ) throws -> StreamedResponse {
        let head: ResponseHead = result.head
        jar?.store(head.fields.values(for: "set-cookie"), from: target, at: configuration.now())
        var body: TransferResult.Body = result.body
        if case .whole(let bytes) = body, let limit = exchange.bodyLimit, isWhole,
            case let codings = head.fields.values(for: "content-encoding"), !codings.isEmpty, request.decoding == .own
        {
            do { body = .whole(try bytes.decoded(from: codings, limit: limit)) } catch {
                guard exchange.passesOver(head) else { throw NetworkError(error, host: target.origin.host) }
            }
        }
        return StreamedResponse(
            result, url: request.url, tls: gate.report.details,
            body: ResponseBody(body, from: target.origin.host, handlers: gate.report.handlers))
    }
}

extension TransferFailure {
    fileprivate var isOfTheBody: Bool { kind == .connectionLost || kind == .badResponse || kind == .bodyTooLarge }
}

extension Exchange {
    fileprivate func passesOver(_ head: ResponseHead) -> Bool {
        followsRedirects && [301, 302, 303, 307, 308].contains(head.status)
            && !head.fields.values(for: "location").isEmpty
    }
}
