import FoundationEssentials
import PinlatchCurl
import PinlatchSupport

/// Sends one hop under the policy that is in force. Every request leaves through here.
final class Transport: Sendable {
    private static let deadConnectionLimit: Int = 4

    let configuration: ClientConfiguration
    private let engine: TransferEngine
    private let observer: FailureObserver
    private let term: Locked<PolicyTerm>
    private let cookies: Locked<CookieJar?> = .init(nil)

    init(policy: TransportPolicy, configuration: ClientConfiguration, observer: @escaping FailureObserver)
        throws(NetworkError)
    {
        do { engine = try TransferEngine() } catch { throw NetworkError(error, host: nil) }
        self.configuration = configuration
        self.observer = observer
        term = Locked(PolicyTerm(policy, configuration: configuration, observer: observer))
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

    func clearCookies() { cookies.withLock { $0 = nil } }

    func send(_ request: PinnedRequest, in exchange: Exchange) async throws -> StreamedResponse {
        let target = try RequestTarget(request.url)
        let proxy: ProxyServer? = try configuration.proxy.server(for: target.origin)
        var plan = try TransferPlan(request, to: target, in: exchange)
        plan.route(to: target.origin, through: proxy, by: configuration)
        if configuration.keepsCookies { plan.cookies = try cookieJar() }
        let route = Route(to: target.origin, through: proxy?.origin, redirectedBy: exchange.redirectors)
        var wasSent: Bool = false
        do {
            let (result, tls) = try await perform(plan, along: route, wasSent: &wasSent)
            var response = StreamedResponse(
                url: request.url, status: result.head.status, headers: HeaderFields(result.head.fields),
                body: ResponseBody(result.body, from: target.origin.host))
            response.httpVersion = result.head.version
            response.tls = tls
            response.timings = TransferTimings(of: result)
            return response
        } catch let failure as TransferFailure {
            throw failure.error(for: target.origin.host)
        } catch var refusal as Refusal {
            let scope: String =
                wasSent
                ? " again; a first attempt had gone out on an accepted connection"
                : exchange.redirectors.isEmpty ? "" : " to \(refusal.host)"
            refusal.wasUnderWay = wasSent
            refusal.remedy += " Nothing was sent\(scope)."
            term.current.publish([TrustEvent(refused: refusal)], port: route.port(of: refusal.host))
            throw refusal
        }
    }

    private func cookieJar() throws -> CookieJar {
        try cookies.withLock { cookies in
            do throws(TransferFailure) {
                let jar: CookieJar = if let cookies { cookies } else { try CookieJar() }
                cookies = jar
                return jar
            } catch {
                throw NetworkError(error, host: nil)
            }
        }
    }

    /// Starts over when the gate held the request back for a reason that may pass, or a pooled connection was dead.
    private func perform(_ plan: TransferPlan, along route: Route, wasSent: inout Bool) async throws -> (
        TransferResult, TLSDetails?
    ) {
        var route: Route = route
        let origin: Origin = route.origin
        var hasLeftStalePool: Bool = false
        var deadConnections: Int = 0
        while true {
            let term: PolicyTerm = self.term.current
            let rules: HostRules = try term.rules(along: route)

            let pool: ConnectionPool = term.pool(forStreams: plan.streamsResponse)
            let gate = ConnectionGate(along: route, rules: rules, term: term, termInForce: self.term)
            let failure: TransferFailure
            switch await engine.perform(plan, in: pool, gate: gate) {
            case .success(let result): return (result, gate.details)
            case .failure(let reported): failure = reported
            }
            if failure.kind == .cancelled || failure.kind == .withdrawn { throw failure }
            wasSent = wasSent || gate.details != nil

            switch gate.obstacle {
            case .policyReplaced:
                continue
            case .staleConnection(let judgement):
                term.abandon(pool, on: engine)
                if hasLeftStalePool { _ = try judgement.result.get() }
                hasLeftStalePool = true
            case .refused(let refusal):
                guard route.dropStaple(after: refusal) else { throw refusal }
            case nil where failure.kind == .deadConnection && deadConnections < Self.deadConnectionLimit:
                deadConnections += 1
                // Either many have died, or libcurl keeps picking one HTTP/2 connection.
                if deadConnections == 2 { term.abandon(pool, on: engine) }
            case nil where failure.kind == .chainTooLarge:
                throw PresentedChain.oversizeRefusal(of: origin.host)
            case nil where failure.kind == .barred:
                throw NetworkError(.tls, host: origin.host, "the connection carries no verdict, so nothing was sent")
            case nil:
                throw gate.explaining(failure.error(for: origin.host))
            }
        }
    }
}
