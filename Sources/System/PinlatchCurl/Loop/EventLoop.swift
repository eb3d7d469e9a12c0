import Dispatch
import Glibc
import PinlatchSupport

/// The work of the engine's thread.
///
/// `@unchecked Sendable`: other threads use only `watches`, and `send`, which goes through `inbox`.
final class EventLoop: @unchecked Sendable {
    enum Command {
        case start(Transfer, Transfer.Completion)
        case cancel(Transfer)
        /// The app has made room for more of a response, or has more of a request.
        case resume(Transfer)
        /// A pool was retired. It may be idle, and the gates of its transfers may now object.
        case reviewRetiredPools
        case lookAtSockets(by: ContinuousClock.Instant)
        case run(UnownedJob, LoopExecutor)
        case stop
    }

    private struct Inbox {
        var commands: [Command] = []
        /// While the thread is awake it will look here again, so no system call is needed to tell it.
        var needsWaking: Bool = false
        var isClosed: Bool = false
    }

    /// Waking a thread can take longer than a request does. After a wait this short, the next of its kind is spent awake.
    private static let briefWait: Duration = .microseconds(120)

    /// Orders each hand-over of a result, for the thread sanitizer.
    let fence: Locked<Bool> = .init(false)
    let watches: SocketWatches
    private let poller: Poller
    private let inbox: Locked<Inbox> = .init(Inbox())
    private var drivers: [PoolDriver] = []
    private var nextSweep: ContinuousClock.Instant?
    private var nextSocketSweep: ContinuousClock.Instant?
    private var commands: [Command] = []
    private var hasRetiredPools: Bool = false
    private var isStopping: Bool = false
    /// The last wait for the app alone, and the last for a server.
    private var wasBrief: [Bool] = [false, false]
    /// Streams with bytes that their readers have not been told of.
    private var filling: [ResponseChannel] = []

    init() throws(TransferFailure) {
        poller = try Poller()
        watches = SocketWatches(poller: poller)
    }

    /// False if the thread has ended.
    @discardableResult
    func send(_ command: Command) -> Bool {
        let needsWaking: Bool? = inbox.withLock { inbox in
            guard !inbox.isClosed else { return nil }
            inbox.commands.append(command)
            defer { inbox.needsWaking = false }
            return inbox.needsWaking
        }
        if needsWaking == true { poller.wake() }
        return needsWaking != nil
    }

    /// While there is an open socket the thread looks once a second anyway, so only a nearer deadline is news.
    func lookAtSockets(by deadline: ContinuousClock.Instant) {
        if deadline < .now + SocketWatches.reviewInterval { send(.lookAtSockets(by: deadline)) }
    }

    /// Wakes the stream's reader once no more is coming for now. A wake for each TLS record would halve the speed.
    func announceSoon(_ channel: ResponseChannel) { filling.append(channel) }

    func run() {
        while !isStopping || !drivers.isEmpty {
            waitForSockets()
            let now: ContinuousClock.Instant = .now
            // Replies first, so that their tasks run while the next requests are written.
            for driver in drivers { driver.catchUp(at: now) }
            takeCommands()
            for command in commands { obey(command, at: now) }
            commands.removeAll(keepingCapacity: true)
            for driver in drivers {
                driver.multi.fireTimer(ifDueAt: now)
                driver.catchUp(at: now)
            }
            if !filling.isEmpty { filling.removeAll { $0.announceUnlessGrowing() } }
            if let nextSweep, nextSweep <= now { sweep(at: now) }
            if let due = nextSocketSweep, due <= now { nextSocketSweep = watches.sweep(at: now) }
            if isStopping || hasRetiredPools { dropFinishedDrivers() }
        }
        // A response's reader may outlive the thread, and its last words must not keep the transfer alive.
        takeCommands(closing: true)
        for case .run(let job, let executor) in commands { executor.runElsewhere(job) }
        commands = []
    }

    private func waitForSockets() {
        for driver in drivers { driver.multi.sockets.sendGathered() }
        let awaited: Int = drivers.contains { $0.count > 0 } ? 1 : 0
        let start: ContinuousClock.Instant = .now
        defer { wasBrief[awaited] = .now - start < Self.briefWait }
        if wasBrief[awaited], filling.isEmpty, stayAwake(until: start + Self.briefWait) { return }

        var wakeAt: ContinuousClock.Instant? = nextSweep
        if let due = nextSocketSweep { wakeAt = min(due, wakeAt ?? due) }
        for driver in drivers {
            if let timer = driver.multi.timer { wakeAt = min(timer, wakeAt ?? timer) }
        }
        let maySleep: Bool = inbox.withLock { inbox in
            inbox.needsWaking = inbox.commands.isEmpty && filling.isEmpty
            return inbox.needsWaking
        }
        poller.wait(timeout: maySleep ? wakeAt.map { $0 - .now } : .zero, ready: act)
    }

    /// False if no work came.
    private func stayAwake(until end: ContinuousClock.Instant) -> Bool {
        if drivers.contains(where: { $0.multi.timer.map { $0 <= end } == true }) { return false }
        repeat {
            if poller.wait(timeout: .zero, ready: act) || inbox.withLock({ !$0.commands.isEmpty }) { return true }
            sched_yield()
        } while .now < end
        return false
    }

    private func act(on socket: Int32, flags: Int32) {
        guard let driver = drivers.first(where: { $0.multi.sockets.claims(socket) }) else {
            return watches.noteReady(socket)
        }
        driver.multi.act(on: socket, flags: flags)
    }

    private func takeCommands(closing: Bool = false) {
        var taken: [Command] = []
        swap(&taken, &commands)
        inbox.withLock { inbox in
            swap(&taken, &inbox.commands)
            inbox.needsWaking = false
            inbox.isClosed = closing
        }
        commands = taken
    }

    private func obey(_ command: Command, at now: ContinuousClock.Instant) {
        switch command {
        case .start(let transfer, let completion):
            transfer.completion = completion
            do { try start(transfer, at: now) } catch { transfer.end(with: .failure(error)) }
        case .cancel(let transfer):
            let cancelled: Result<TransferResult, TransferFailure> = .failure(TransferFailure(.cancelled))
            // A task that was cancelled early sends this before the transfer itself.
            if let queue = transfer.queue {
                queue.driver.end(transfer, with: cancelled, at: now)
            } else {
                transfer.end(with: cancelled)
            }
        case .resume(let transfer):
            transfer.queue?.driver.resume(transfer)
        case .reviewRetiredPools:
            hasRetiredPools = true
            for driver in drivers where driver.multi.pool.isRetired { driver.endWithdrawnTransfers() }
            if nextSocketSweep != nil { nextSocketSweep = now }
        case .lookAtSockets(let deadline):
            nextSocketSweep = min(deadline, nextSocketSweep ?? deadline)
        case .run(let job, let executor):
            executor.run(job)
        case .stop:
            isStopping = true
        }
    }

    private func start(_ transfer: Transfer, at now: ContinuousClock.Instant) throws(TransferFailure) {
        guard transfer.state.phase == .waiting else { throw TransferFailure(.cancelled) }
        if let timeout = transfer.clock.timeout(at: now) { throw timeout }
        let driver: PoolDriver
        if let known = drivers.first(where: { $0.multi.pool === transfer.pool }) {
            driver = known
        } else {
            driver = try PoolDriver(for: transfer.pool, poller: poller)
            drivers.append(driver)
            // The pool may have been retired before this, its first transfer, came.
            hasRetiredPools = true
        }
        let look: ContinuousClock.Instant = driver.submit(transfer, at: now)
        if nextSweep.map({ look < $0 }) ?? true { nextSweep = look }
    }

    /// Looks at every transfer, so it runs at most a hundred times a second.
    private func sweep(at now: ContinuousClock.Instant) {
        drivers.removeAll { $0.isIdle(at: now) }
        nextSweep = drivers.map { max($0.sweep(at: now), now + .milliseconds(10)) }.min()
    }

    private func dropFinishedDrivers() {
        drivers.removeAll { $0.count == 0 && (isStopping || $0.multi.pool.isRetired) }
        hasRetiredPools = drivers.contains { $0.multi.pool.isRetired }
    }
}

/// Runs tasks on the engine's thread, and on Dispatch's threads once that has ended.
final class LoopExecutor: TaskExecutor {
    private let loop: EventLoop

    init(on loop: EventLoop) {
        self.loop = loop
    }

    func enqueue(_ job: consuming ExecutorJob) {
        let job = UnownedJob(job)
        if !loop.send(.run(job, self)) { runElsewhere(job) }
    }

    func run(_ job: UnownedJob) { job.runSynchronously(on: asUnownedTaskExecutor()) }

    func runElsewhere(_ job: UnownedJob) { DispatchQueue.global().async { self.run(job) } }
}
