import FoundationEssentials
import PinlatchSupport

/// Carries a response body from the engine's thread to the app's task. The transfer pauses while the buffer is full.
final class ResponseChannel: Sendable {
    private struct State {
        var buffer: Data = .init()
        var end: Result<Void, TransferFailure>?
        var isEnginePaused: Bool = false
        var readers: [CheckedContinuation<Void, Never>] = []
        /// Nil while the engine owes the readers no news; otherwise the bytes that came since it last looked.
        var growth: Int?

        var isReadable: Bool { !buffer.isEmpty || end != nil }
    }

    private static let highWater: Int = 512 << 10
    private static let batch: Int = 128 << 10

    private let state: Locked<State> = .init(State())

    /// False if there is no room. libcurl then keeps the bytes, and offers them again after the next `take`.
    ///
    /// It wakes no reader. After `onNews`, the engine must call `announceUnlessGrowing` until that returns true.
    func offer(_ bytes: UnsafeRawBufferPointer, onNews: () -> Void) -> Bool {
        state.withLock { state in
            state.isEnginePaused = state.buffer.count >= Self.highWater
            guard !state.isEnginePaused else { return false }
            if state.buffer.count >= Self.batch / 8 { state.buffer.reserveCapacity(Self.batch + bytes.count) }
            state.buffer.append(bytes.bindMemory(to: UInt8.self))
            if state.growth == nil { onNews() }
            state.growth = (state.growth ?? 0) + bytes.count
            return true
        }
    }

    /// A fast body is handed over in batches, which keeps its reader waiting for 16 of the engine's turns at most.
    func announceUnlessGrowing() -> Bool {
        let isDue: Bool = state.withLock { state in
            state.growth = (state.growth ?? 0) >= Self.batch / 16 && state.buffer.count < Self.batch ? 0 : nil
            return state.growth == nil
        }
        if isDue { update { _ in } }
        return isDue
    }

    func finish(_ end: Result<Void, TransferFailure>) {
        update { state in
            state.end = state.end ?? end
            // What a peer sent before it was refused is not believed either.
            if case .failure(let failure) = end, failure.kind == .withdrawn { state.buffer = Data() }
        }
    }

    var isWithdrawn: Bool {
        state.withLock { if case .failure(let failure) = $0.end { failure.kind == .withdrawn } else { false } }
    }

    /// All that has come, or nil at the end. What came before a cut is delivered before the failure.
    func take(wakeEngine: () -> Void) async throws(TransferFailure) -> Data? {
        if !state.withLock({ $0.isReadable }) {
            await withCheckedContinuation { reader in update { $0.readers.append(reader) } }
        }
        let taken: State = state.withLock { state in
            defer {
                state.buffer = Data()
                state.isEnginePaused = false
            }
            return state
        }
        if taken.isEnginePaused { wakeEngine() }
        guard taken.buffer.isEmpty, let end = taken.end else { return taken.buffer }
        try end.get()
        return nil
    }

    private func update<Value>(_ change: (inout State) -> Value) -> Value {
        var woken: [CheckedContinuation<Void, Never>] = []
        defer { for reader in woken { reader.resume() } }
        return state.withLock { state in
            defer { if state.isReadable { swap(&woken, &state.readers) } }
            return change(&state)
        }
    }
}

/// The app's end of a response body that is still coming. Dropping it ends the transfer.
package final class ResponseStream: Sendable {
    private let channel: ResponseChannel
    private let transfer: Transfer
    private let loop: EventLoop

    init(_ channel: ResponseChannel, of transfer: Transfer, on loop: EventLoop) {
        self.channel = channel
        self.transfer = transfer
        self.loop = loop
    }

    deinit { cancel() }

    package func cancel() { loop.send(.cancel(transfer)) }

    /// Whether the policy has ended the transfer.
    package var isWithdrawn: Bool { channel.isWithdrawn }

    /// The next bytes, or nil at the end. Cancelling the task ends the transfer.
    package func next() async -> Result<Data?, TransferFailure> {
        await withTaskCancellationHandler {
            guard !Task.isCancelled else { return .failure(TransferFailure(.cancelled)) }
            do throws(TransferFailure) {
                return .success(try await channel.take { loop.send(.resume(transfer)) })
            } catch {
                return .failure(error)
            }
        } onCancel: {
            cancel()
        }
    }
}
