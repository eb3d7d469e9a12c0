import Dispatch
import PinlatchSupport

/// The work of the engine's thread.
///
/// `@unchecked Sendable`: other threads call only `send`, which goes through `inbox`.
final class EventLoop: @unchecked Sendable {
    enum Command {
        case start(Transfer, Transfer.Completion)
        case cancel(Transfer)
        /// The app has made room for more of a response, or has more of a request.
        case resume(Transfer)
        /// A pool was retired. It may be idle, and the gates of its transfers may now object.
        case reviewRetiredPools
        case run(UnownedJob, LoopExecutor)
        case stop
    }

    private struct Inbox {
        var commands: [Command] = []
        /// While the thread is awake it will look here again, so no system call is needed to tell it.
        var needsWaking: Bool = false
        var isClosed: Bool = false
    }

    private let poller: Poller
    private let inbox: Locked<Inbox> = .init(Inbox())
    private var drivers: [PoolDriver] = []
    private var nextSweep: ContinuousClock.Instant?
    private var isStopping: Bool = false
    /// Streams with bytes that their readers have not been told of.
    private var filling: [ResponseChannel] = []

    init() throws(TransferFailure) {
        poller = try Poller()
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

    /// Wakes the stream's reader once no more is coming for now. A wake for each TLS record would halve the speed.
    func announceSoon(_ channel: ResponseChannel) { filling.append(channel) }

    func run() {
        while !isStopping || !drivers.isEmpty {
            waitForSockets()
            for command in takeCommands() { obey(command) }
            let now: ContinuousClock.Instant = .now
            for driver in drivers {
                driver.multi.fireTimer(ifDueAt: now)
                driver.catchUp()
            }
            filling.removeAll { $0.announceUnlessGrowing() }
            if let nextSweep, nextSweep <= now { endOverdueTransfers(at: now) }
            drivers.removeAll { $0.transfers.isEmpty && (isStopping || $0.multi.pool.isRetired) }
        }
        // A response's reader may outlive the thread, and its last words must not keep the transfer alive.
        for case .run(let job, let executor) in takeCommands(closing: true) { executor.runElsewhere(job) }
    }

    private func waitForSockets() {
        var wakeAt: ContinuousClock.Instant? = nextSweep
        for driver in drivers {
            if let timer = driver.multi.timer { wakeAt = min(timer, wakeAt ?? timer) }
        }
        let maySleep: Bool = inbox.withLock { inbox in
            inbox.needsWaking = inbox.commands.isEmpty && filling.isEmpty
            return inbox.needsWaking
        }
        poller.wait(timeout: maySleep ? wakeAt.map { $0 - .now } : .zero) { socket, flags in
            drivers.first { $0.multi.sockets.contains(socket) }?.multi.act(on: socket, flags: flags)
        }
    }

    private func takeCommands(closing: Bool = false) -> [Command] {
        inbox.withLock { inbox in
            defer { inbox = Inbox(isClosed: closing) }
            return inbox.commands
        }
    }

    private func obey(_ command: Command) {
        switch command {
        case .start(let transfer, let completion):
            do { try start(transfer, completion) } catch { completion.resume(returning: .failure(error)) }
        case .cancel(let transfer):
            driver(running: transfer)?.end(transfer, with: .failure(TransferFailure(.cancelled)))
            transfer.hasEnded = true
        case .resume(let transfer):
            driver(running: transfer)?.resume(transfer)
        case .reviewRetiredPools:
            for driver in drivers where driver.multi.pool.isRetired { driver.endWithdrawnTransfers() }
        case .run(let job, let executor):
            executor.run(job)
        case .stop:
            isStopping = true
        }
    }

    private func start(_ transfer: Transfer, _ completion: Transfer.Completion) throws(TransferFailure) {
        let now: ContinuousClock.Instant = .now
        if transfer.hasEnded { throw TransferFailure(.cancelled) }
        if let timeout = transfer.clock.timeout(at: now) { throw timeout }
        if driver(of: transfer.pool) == nil { drivers.append(try PoolDriver(for: transfer.pool, poller: poller)) }
        transfer.completion = completion
        driver(of: transfer.pool)?.submit(transfer)
        sweep(by: transfer.clock.nextDeadline(after: now))
    }

    private func driver(running transfer: Transfer) -> PoolDriver? {
        drivers.first { $0.transfers[ObjectIdentifier(transfer)] != nil }
    }

    private func driver(of pool: ConnectionPool) -> PoolDriver? { drivers.first { $0.multi.pool === pool } }

    /// Looks at every transfer, so it runs at most a hundred times a second.
    private func endOverdueTransfers(at now: ContinuousClock.Instant) {
        nextSweep = nil
        for driver in drivers {
            driver.endOverdueTransfers(at: now)
            for transfer in driver.transfers.values {
                sweep(by: max(transfer.clock.nextDeadline(after: now), now + .milliseconds(10)))
            }
        }
    }

    private func sweep(by deadline: ContinuousClock.Instant) { nextSweep = min(deadline, nextSweep ?? deadline) }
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
