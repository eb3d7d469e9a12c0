import CPinlatchCurl

/// The transfers for one origin in one pool. Those past the cap wait here, in order: libcurl's own waiting list is
/// searched again after each transfer, and counts against the connect time-out.
final class OriginQueue {
    unowned let driver: PoolDriver
    var state: OriginState
    /// Whether libcurl's log is read for news of streams. That costs time, so it starts when it is first needed.
    var watchesStreams: Bool = false
    /// When a transfer last started or ended, or the room last grew.
    var lastTurn: ContinuousClock.Instant
    var running: [Transfer] = []
    var waiting: ArraySlice<Transfer> = []

    init(_ state: OriginState, in driver: PoolDriver, at now: ContinuousClock.Instant) {
        self.state = state
        self.driver = driver
        lastTurn = now
    }
}

/// Starts and ends the transfers of one pool. Only the engine's thread uses it.
final class PoolDriver {
    private static let spareHandleLimit: Int = 128

    let multi: MultiHandle
    /// How many transfers have not ended, running or waiting.
    private(set) var count: Int = 0
    /// Those in which a transfer has found a connection, so that others may now have room.
    var connected: [OriginQueue] = []
    /// HTTP/2 transfers of whose head libcurl has handed over only a part.
    var unfinishedHeads: [Transfer] = []
    private var queues: [String: OriginQueue] = [:]
    private var spareHandles: [EasyHandle] = []
    /// Above that of any origin that has been forgotten.
    private var firstGeneration: Int = 0
    private var lastEnd: ContinuousClock.Instant = .now
    private var nextTidying: ContinuousClock.Instant?

    init(for pool: ConnectionPool, poller: Poller) throws(TransferFailure) {
        multi = try MultiHandle(for: pool, poller: poller)
    }

    /// Returns when the transfer next needs looking at.
    func submit(_ transfer: Transfer, at now: ContinuousClock.Instant) -> ContinuousClock.Instant {
        let queue: OriginQueue = queue(for: transfer.plan.route, at: now)
        count += 1
        transfer.queue = queue
        if !transfer.plan.isIdempotent { watchStreams(of: queue) }
        if queue.waiting.isEmpty, queue.state.hasRoom {
            start(transfer, in: queue, at: now)
            return min(transfer.nextLook(after: now), now + multi.pool.idleLifetime)
        }
        queue.waiting.append(transfer)
        return min(transfer.nextLook(after: now), now + OriginState.patience)
    }

    /// Acts on what libcurl has done since the last call.
    func catchUp(at now: ContinuousClock.Instant) {
        while let transfer = unfinishedHeads.popLast() { transfer.fetchRestOfHead(from: multi) }
        while let (transfer, code) = multi.nextEnded() { end(transfer, with: transfer.outcome(of: code), at: now) }
        while let queue = connected.popLast() { startWaiting(in: queue, at: now) }
    }

    func resume(_ transfer: Transfer) {
        let code: CURLcode = transfer.resume()
        if code != CURLE_OK { end(transfer, with: transfer.outcome(of: code), at: .now) }
    }

    /// A transfer that is silent or paused would not meet its gate's objection by itself.
    func endWithdrawnTransfers(of some: [Transfer]? = nil) {
        for transfer in some ?? queues.values.flatMap(\.running) where transfer.queue != nil && !transfer.mayGoOn() {
            end(transfer, with: transfer.outcome(of: CURLE_ABORTED_BY_CALLBACK), at: .now)
        }
    }

    func end(
        _ transfer: Transfer, with result: Result<TransferResult, TransferFailure>, at now: ContinuousClock.Instant
    ) {
        guard let queue = transfer.queue else { return }
        var result: Result<TransferResult, TransferFailure> = result
        if case .failure(let failure) = result { result = .failure(transfer.completing(failure)) }
        if let handle = transfer.handle {
            var ending: OriginState.Ending = .ordinary
            if case .failure(let failure) = result {
                ending = transfer.ending(after: failure, at: now)
                if failure.kind == .connectionLost, transfer.state.connection?.isHTTP2 == true {
                    watchStreams(of: queue)
                }
                // libcurl 7 sends a stream's reset only with the connection's next request. If there is none, close it.
                if transfer.state.connection != nil { try? handle.set(CURLOPT_FORBID_REUSE, true) }
            }
            multi.remove(handle)
            handle.transfer = nil
            if case .success = result, transfer.leftHandleClean, spareHandles.count < Self.spareHandleLimit {
                spareHandles.append(handle)
            }
            queue.running.swapAt(transfer.place, queue.running.count - 1)
            queue.running[transfer.place].place = transfer.place
            queue.running.removeLast()
            queue.state.end(ending, othersWait: !queue.waiting.isEmpty)
            queue.lastTurn = now
            lastEnd = now
            nextTidying = nextTidying ?? now + multi.pool.idleLifetime + .seconds(1)
        }
        count -= 1
        transfer.end(with: result)
        startWaiting(in: queue, at: now)
    }

    // MARK: Time

    /// Ends what is overdue, makes room where nothing moves, and closes idle connections.
    ///
    /// - Returns: When to call again.
    func sweep(at now: ContinuousClock.Instant) -> ContinuousClock.Instant {
        var next: ContinuousClock.Instant = now + multi.pool.idleLifetime
        for queue in Array(queues.values) {
            if queue.running.first?.plan.isLongLived == true { endWithdrawnTransfers(of: queue.running) }
            for transfer in queue.running { transfer.noteDraining(at: now) }
            let movedAt: ContinuousClock.Instant? = queue.running.map { $0.lastActivity(at: now) }.max()
            for transfer in queue.running + queue.waiting where transfer.queue != nil {
                if let timeout = transfer.clock.timeout(at: now, queueMovedAt: transfer.handle == nil ? movedAt : nil) {
                    end(transfer, with: .failure(timeout), at: now)
                } else {
                    next = min(next, transfer.nextLook(after: now))
                }
            }
            guard !queue.waiting.isEmpty else { continue }
            if queue.lastTurn + OriginState.patience <= now {
                queue.state.stall()
                queue.lastTurn = now
                startWaiting(in: queue, at: now)
            }
            next = min(next, queue.lastTurn + OriginState.patience)
        }
        if let due = nextTidying, due <= now { tidy(at: now) }
        return min(next, nextTidying ?? next)
    }

    /// Whether it has had no work for so long that its connections should close.
    func isIdle(at now: ContinuousClock.Instant) -> Bool { count == 0 && lastEnd + multi.pool.idleLifetime <= now }

    private func tidy(at now: ContinuousClock.Instant) {
        let lifetime: Duration = multi.pool.idleLifetime
        multi.closeIdleConnections()
        for (origin, queue) in queues where queue.running.isEmpty && queue.lastTurn + lifetime <= now {
            firstGeneration = max(firstGeneration, queue.state.generation + 1)
            queues[origin] = nil
        }
        nextTidying = lastEnd + lifetime + .seconds(1) > now ? now + lifetime + .seconds(1) : nil
    }

    // MARK: Starting

    private func queue(for route: TransferRoute, at now: ContinuousClock.Instant) -> OriginQueue {
        if let known = queues[route.origin] { return known }
        let state = OriginState(
            connections: multi.pool.connectionsPerHost, mayShare: multi.pool.sharesConnections && route.allowsHTTP2,
            generation: firstGeneration)
        let queue = OriginQueue(state, in: self, at: now)
        queues[route.origin] = queue
        return queue
    }

    private func watchStreams(of queue: OriginQueue) {
        guard !queue.watchesStreams else { return }
        queue.watchesStreams = true
        for transfer in queue.running { try? transfer.handle?.setWatching(true) }
    }

    /// Those that ended while they waited are dropped.
    private func startWaiting(in queue: OriginQueue, at now: ContinuousClock.Instant) {
        while let next = queue.waiting.first, next.queue == nil || queue.state.hasRoom {
            queue.waiting.removeFirst()
            if queue.waiting.isEmpty { queue.waiting = [] }
            if next.queue != nil { start(next, in: queue, at: now) }
        }
    }

    private func start(_ transfer: Transfer, in queue: OriginQueue, at now: ContinuousClock.Instant) {
        do {
            let handle: EasyHandle = if let spare = spareHandles.popLast() { spare } else { try EasyHandle(in: multi) }
            let choice = ConnectionChoice(for: transfer.plan, to: queue.state, watchesStreams: queue.watchesStreams)
            try handle.configure(for: transfer.plan, choice)
            try multi.add(handle)
            transfer.start(on: handle, choice, at: now)
            transfer.place = queue.running.count
            queue.running.append(transfer)
            queue.state.start()
            queue.lastTurn = now
        } catch {
            count -= 1
            transfer.end(with: .failure(error))
        }
    }
}
