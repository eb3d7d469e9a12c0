import Dispatch

/// Runs tasks on the engine's thread, and on Dispatch's threads once that has ended.
final class LoopExecutor: TaskExecutor {
    private let loop: EventLoop

    init(on loop: EventLoop) {
        self.loop = loop
    }

    func enqueue(_ job: consuming ExecutorJob) {
        let job: UnownedJob = UnownedJob(job)
        if !loop.send(.run(job, self)) { runElsewhere(job) }
    }

    func run(_ job: UnownedJob) { job.runSynchronously(on: asUnownedTaskExecutor()) }

    func runElsewhere(_ job: UnownedJob) { DispatchQueue.global().async { self.run(job) } }
}
