import PinlatchSupport

/// Runs the app's handlers for one request, in order and away from the engine's thread. A slow one holds up only that
/// request, which waits for them before it returns.
package final class HandlerQueue: Sendable {
    /// Past this many, a report of progress replaces the one before it.
    private static let backlogLimit: Int = 64

    private let queue: BlockingQueue = .init(for: .handlers)
    private let backlog: Locked<ArraySlice<TransferProgress>> = .init([])

    package init() {}

    package var isBusy: Bool { queue.isBusy }

    func run(_ handler: @escaping @Sendable () -> Void) { queue.enqueue(handler) }

    func report(_ progress: TransferProgress, to handler: @escaping @Sendable (TransferProgress) -> Void) {
        let isAdded: Bool = backlog.withLock { backlog in
            let hasRoom: Bool = backlog.count < Self.backlogLimit
            if !hasRoom { backlog.removeLast() }
            backlog.append(progress)
            return hasRoom
        }
        guard isAdded else { return }
        run { [backlog] in backlog.withLock { $0.popFirst() }.map(handler) }
    }

    /// Returns once the handlers so far have run, or the task is cancelled.
    func drain() async {
        if queue.isBusy { try? await queue.run {} }
    }
}
