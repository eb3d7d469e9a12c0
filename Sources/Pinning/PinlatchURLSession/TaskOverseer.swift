import PinlatchCurl
import PinlatchCurlHook

/// Takes each hop of one URLSession task through a client's admission step. It runs on Foundation's queue, which all
/// sessions share, so it never waits and runs none of the app's handlers.
final class TaskOverseer: Overseer {
    private let client: PinnedClient
    private let printsRefusals: Bool
    private let handlers: HandlerQueue = .init()

    private var address: HopAddress?
    private var visited: [Origin] = []
    private var admission: Admission?
    private var gate: ConnectionGate?
    private var resending: Resending = .init(isIdempotent: false, hasRepeatableBody: false)
    private var wasSent: Bool = false
    private var busySince: ContinuousClock.Instant?

    init(for client: PinnedClient, printsRefusals: Bool) {
        self.client = client
        self.printsRefusals = printsRefusals
    }

    /// Not for long: handlers that wait for tasks of their own may have taken every thread.
    var isBusy: Bool {
        busySince = handlers.isBusy ? busySince ?? .now : nil
        return busySince.map { $0 + .seconds(2) > .now } ?? false
    }

    func beginHop(to address: HopAddress?) {
        // A task that was suspended comes back with the same address.
        if address != self.address, let origin = admission?.destination.origin { visited.append(origin) }
        self.address = address
        admission = nil
        resending = Resending(isIdempotent: false, hasRepeatableBody: false)
        wasSent = false
    }

    func ruling() -> Ruling {
        guard !client.awaitsOverdueCheck else { return .wait }
        do {
            if let loss = client.lostUpdate { throw loss }
            guard let address else { throw RequestError("the URL has no host that a policy could judge") }
            try admission?.renew()
            let admission: Admission = try admission ?? client.admission(to: address.start, redirectedBy: visited)
            self.admission = admission
            let gate: ConnectionGate
            do { gate = try admission.gate(handlers: handlers, isLongLived: address.scheme.hasPrefix("ws")) } catch {
                throw admission.conclude(error, wasSent: wasSent, on: handlers)
            }
            self.gate = gate
            let destination: Destination = admission.destination
            return .go(
                Clearance(
                    host: destination.origin.hostLiteral, route: destination.transferRoute,
                    pool: admission.pool(for: .collected), gate: gate))
        } catch {
            return .stop(describe(error))
        }
    }

    func sequel(to failure: TransferFailure, wasSent: Bool, mayRepeat: Bool) -> Sequel {
        self.wasSent = wasSent
        guard let gate = gate.take() else { return .fail(failure.detail) }
        if mayRepeat, failure.kind != .withdrawn, goesAgain(after: gate.report.obstacle) { return .again }
        switch gate.error(for: failure) {
        case let refusal as Refusal where failure.kind == .withdrawn:
            return .stop(describe(refusal))
        case let refusal as Refusal:
            return .stop(describe(admission?.conclude(refusal, wasSent: wasSent, on: handlers) ?? refusal))
        case let error:
            return .fail((error as? NetworkError)?.reason ?? failure.detail)
        }
    }

    /// Only for what the gate kept back. A lost connection is libcurl's and Foundation's affair, as without a policy.
    private func goesAgain(after obstacle: ConnectionGate.Obstacle?) -> Bool {
        switch obstacle {
        case .refused(let refusal): admission?.findsWayRound(refusal) == true
        case .staleConnection: resending.allows(after: .staleConnection)
        case .policyReplaced: resending.allows(after: .policyReplaced)
        case .undecided, nil: false
        }
    }

    private func describe(_ error: any Error) -> String {
        guard let refusal = error as? Refusal else { return "Pinlatch: \(error)" }
        return RefusalLedger.file(refusal, printing: printsRefusals)
    }
}

extension HopAddress {
    /// As an https or http URL. A scheme whose TLS the gate would not see counts as cleartext.
    fileprivate var start: String {
        (scheme == "https" || scheme == "wss" ? "https://" : "http://") + host + ":" + port
    }
}
