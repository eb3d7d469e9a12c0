/// A value behind a lock, on which tasks can wait. They are served in the order in which they came.
package final class Awaited<Value>: Sendable {
    private typealias Wake = () -> Void

    private struct Waiter {
        let ticket: Locked<Bool>
        let attempt: (inout Value) -> Wake?
        let cancel: Wake
    }

    private let state: Locked<(value: Value, waiters: [Waiter])>

    package init(_ value: Value) {
        state = Locked((value, []))
    }

    package var current: Value { state.withLock { $0.value } }

    @discardableResult
    package func update<Result>(_ change: (inout Value) -> Result) -> Result {
        serving { change(&$0.value) }
    }

    /// Runs `attempt` now and after each change, under the lock, until it gives a result. Once it has, the result is
    /// returned even if the task is cancelled.
    package func take<Result: Sendable>(_ attempt: @escaping @Sendable (inout Value) -> Result?)
        async throws(CancellationError) -> Result
    {
        if let result = update(attempt) { return result }
        let ticket = Locked(false)
        let result: Result? = await withTaskCancellationHandler {
            await Handover<Result?>.wait(fence: ticket) { handover in
                let waiter = Waiter(
                    ticket: ticket, attempt: { attempt(&$0).map { result in { handover.resume(returning: result) } } },
                    cancel: { handover.resume(returning: nil) })
                serving { $0.waiters.append(waiter) }
                if Task.isCancelled { dismiss(ticket) }
            }
        } onCancel: {
            dismiss(ticket)
        }
        guard let result else { throw CancellationError() }
        return result
    }

    /// False at the time limit, or on cancellation.
    @discardableResult
    package func wait(timeLimit: Duration, until isMet: @escaping @Sendable (Value) -> Bool) async -> Bool {
        if isMet(current) { return true }
        return await withTaskGroup(of: Void.self) { group in
            group.addTask { _ = try? await self.take { isMet($0) ? true : nil } }
            group.addTask { try? await Task.sleep(for: timeLimit) }
            await group.next()
            group.cancelAll()
            return isMet(current)
        }
    }

    private func dismiss(_ ticket: Locked<Bool>) {
        state.withLock { state in
            state.waiters.firstIndex { $0.ticket === ticket }.map { state.waiters.remove(at: $0) }
        }?.cancel()
    }

    private func serving<Result>(_ change: (inout (value: Value, waiters: [Waiter])) -> Result) -> Result {
        var wakes: [Wake] = []
        defer { for wake in wakes { wake() } }
        return state.withLock { state in
            let result: Result = change(&state)
            var index: Int = 0
            while index < state.waiters.count {
                if let wake = state.waiters[index].attempt(&state.value) {
                    wakes.append(wake)
                    state.waiters.remove(at: index)
                    // What it took may let an earlier one through.
                    index = 0
                } else {
                    index += 1
                }
            }
            return result
        }
    }
}

/// Lets tasks through one at a time, in order.
package struct Turnstile: Sendable {
    private let isTaken: Awaited<Bool> = .init(false)

    package init() {}

    /// Follow it with `leave`.
    package func enter() async throws(CancellationError) {
        _ = try await isTaken.take { isTaken -> Bool? in
            defer { isTaken = true }
            return isTaken ? nil : true
        }
    }

    package func leave() { isTaken.update { $0 = false } }
}
