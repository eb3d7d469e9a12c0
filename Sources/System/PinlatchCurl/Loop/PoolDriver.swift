import CPinlatchCurl

/// Starts and ends the transfers of one pool. Only the engine's thread uses it.
final class PoolDriver {
    private static let spareHandleLimit: Int = 128

    let multi: MultiHandle
    /// Every transfer that has not ended, running or waiting.
    private(set) var transfers: [ObjectIdentifier: Transfer] = [:]
    private var queues: [String: OriginQueue] = [:]
    /// The first transfer to each origin, until it has a connection.
    private var scouts: [Transfer] = []
    private let sockets: SocketDirectory = .init()
    private var spareHandles: [EasyHandle] = []

    init(for pool: ConnectionPool, poller: Poller) throws(TransferFailure) {
        multi = try MultiHandle(for: pool, poller: poller)
    }

    func submit(_ transfer: Transfer) {
        transfers[ObjectIdentifier(transfer)] = transfer
        let queue: OriginQueue = queue(for: transfer.plan.origin)
        transfer.queue = queue
        queue.append(transfer)
        if !multi.pool.sharesConnections || !transfer.plan.allowsHTTP2 { queue.isMultiplexed = false }
        startWaiting(in: queue)
    }

    /// Acts on what libcurl has done since the last call.
    func catchUp() {
        while let (transfer, code) = multi.nextEnded() { end(transfer, with: transfer.outcome(of: code)) }
        while let index = scouts.firstIndex(where: { $0.isMultiplexed != nil || $0.hasEnded }) {
            let scout: Transfer = scouts.remove(at: index)
            guard let queue = scout.queue else { continue }
            queue.isMultiplexed = scout.isMultiplexed
            startWaiting(in: queue)
        }
    }

    func endOverdueTransfers(at now: ContinuousClock.Instant) {
        var activity: [String: ContinuousClock.Instant] = [:]
        for transfer in transfers.values where transfer.handle != nil {
            let last: ContinuousClock.Instant = transfer.lastActivity(at: now)
            activity[transfer.plan.origin] = max(last, activity[transfer.plan.origin] ?? last)
        }
        for transfer in transfers.values where !transfer.hasEnded {
            let queueMovedAt: ContinuousClock.Instant? = transfer.handle == nil ? activity[transfer.plan.origin] : nil
            if let timeout = transfer.clock.timeout(at: now, queueMovedAt: queueMovedAt) {
                end(transfer, with: .failure(timeout))
            }
        }
    }

    /// A transfer that is silent or paused would not meet its gate's objection by itself.
    func endWithdrawnTransfers() {
        for transfer in transfers.values where !transfer.hasEnded && !transfer.mayGoOn() {
            end(transfer, with: transfer.outcome(of: CURLE_ABORTED_BY_CALLBACK))
        }
    }

    func resume(_ transfer: Transfer) {
        let code: CURLcode = transfer.resume()
        if code != CURLE_OK { end(transfer, with: transfer.outcome(of: code)) }
    }

    func end(_ transfer: Transfer, with result: Result<TransferResult, TransferFailure>) {
        let queue: OriginQueue? = transfer.queue
        if let handle = transfer.handle {
            // libcurl 7 sends a stream's reset only with the connection's next request. If there is none, close it.
            if case .failure = result, transfer.hasGoneOut { try? handle.set(CURLOPT_FORBID_REUSE, true) }
            multi.remove(handle)
            transfer.handle = nil
            handle.reset()
            if spareHandles.count < Self.spareHandleLimit { spareHandles.append(handle) }
            queue?.running -= 1
            // After a failure to connect, the others try side by side rather than run out their limits one by one.
            queue?.isMultiplexed = multi.pool.sharesConnections && transfer.isMultiplexed == true
        }
        complete(transfer, with: result)
        if let queue { startWaiting(in: queue) }
    }

    private func queue(for origin: String) -> OriginQueue {
        if let known = queues[origin] { return known }
        let queue = OriginQueue(origin: origin)
        queues[origin] = queue
        return queue
    }

    private func startWaiting(in queue: OriginQueue) {
        while let transfer = queue.next(connections: multi.pool.connectionsPerHost) {
            do {
                try start(transfer)
                queue.running += 1
                if queue.isMultiplexed == nil { scouts.append(transfer) }
            } catch {
                transfer.handle = nil
                complete(transfer, with: .failure(error))
            }
        }
        if queue.isEmpty { queues[queue.origin] = nil }
    }

    private func start(_ transfer: Transfer) throws(TransferFailure) {
        let handle: EasyHandle = if let spare = spareHandles.popLast() { spare } else { try EasyHandle() }
        try handle.configure(for: transfer.plan)
        // When a shared connection has closed, one transfer opens the next.
        try handle.set(CURLOPT_PIPEWAIT, transfer.queue?.isMultiplexed == true)
        try transfer.connect(to: handle)
        transfer.start(on: handle, among: sockets)
        try multi.add(handle)
    }

    private func complete(_ transfer: Transfer, with result: Result<TransferResult, TransferFailure>) {
        transfers[ObjectIdentifier(transfer)] = nil
        transfer.end(with: result)
    }
}
