import FoundationEssentials
import PinlatchSupport

/// Writes a body to the channel, and returns at its end.
package typealias UploadProducer = @Sendable (UploadChannel) async throws -> Void

/// Carries a body from the app's task to the engine's thread. The task waits while the buffer is full.
package final class UploadChannel: Sendable {
    private struct State {
        var chunks: ArraySlice<Data> = []
        var buffered: Int = 0
        var written: Int64 = 0
        var end: Result<Void, TransferFailure>?
        var isEnginePaused: Bool = false
        var writer: CheckedContinuation<Void, Never>?
    }

    private static let highWater: Int = 256 << 10

    private let state: Locked<State> = .init(State())
    private let length: Int64?
    private let wakeEngine: @Sendable () -> Void

    fileprivate init(length: Int64?, wakeEngine: @escaping @Sendable () -> Void) {
        self.length = length
        self.wakeEngine = wakeEngine
    }

    package func write(_ chunk: Data) async throws {
        try update { state in
            guard state.end == nil else { throw CancellationError() }
            state.written += Int64(chunk.count)
            if let length, state.written > length {
                throw TransferFailure(.badUpload, "the body is longer than its stated \(length) bytes")
            }
            if !chunk.isEmpty { state.chunks.append(chunk) }
            state.buffered += chunk.count
        }
        await withCheckedContinuation { writer in
            state.withLock { state in
                if state.buffered >= Self.highWater, state.end == nil { state.writer = writer } else { writer.resume() }
            }
        }
    }

    fileprivate func finish(_ failure: TransferFailure?) {
        update { state in
            var failure: TransferFailure? = failure
            if failure == nil, let length, state.written < length {
                failure = TransferFailure(
                    .badUpload, "the body ended after \(state.written) of its stated \(length) bytes")
            }
            state.end = state.end ?? failure.map(Result.failure) ?? .success(())
            state.writer.take()?.resume()
        }
    }

    fileprivate func read(into buffer: UnsafeMutableRawBufferPointer) throws(TransferFailure) -> Int? {
        try state.withLock { (state) throws(TransferFailure) in
            try state.end?.get()
            // The last byte waits for the producer's end, or a body that fails or runs on would look whole to the server.
            let heldBack: Int = state.end == nil && state.written == length ? 1 : 0
            let wanted: Int = min(buffer.count, state.buffered - heldBack)
            guard wanted > 0 else {
                state.isEnginePaused = state.end == nil
                return state.isEnginePaused ? nil : 0
            }
            var count: Int = 0
            while count < wanted, let chunk = state.chunks.first {
                let copied: Int = chunk.prefix(wanted - count).copyBytes(to: .init(rebasing: buffer[count...]))
                state.chunks[state.chunks.startIndex] = copied < chunk.count ? chunk.dropFirst(copied) : Data()
                if copied == chunk.count { state.chunks.removeFirst() }
                count += copied
            }
            state.buffered -= count
            if state.buffered < Self.highWater { state.writer.take()?.resume() }
            return count
        }
    }

    private func update(_ change: (inout State) throws -> Void) rethrows {
        let wasPaused: Bool = try state.withLock { state in
            try change(&state)
            defer { state.isEnginePaused = false }
            return state.isEnginePaused
        }
        if wasPaused { wakeEngine() }
    }
}

/// Runs a producer for as long as its transfer lasts.
final class StreamReader: UploadReader {
    private let channel: UploadChannel
    private let task: Task<Void, Never>

    init(length: Int64?, producer: @escaping UploadProducer, wakeEngine: @escaping @Sendable () -> Void) {
        let channel = UploadChannel(length: length, wakeEngine: wakeEngine)
        self.channel = channel
        task = Task {
            do {
                try await producer(channel)
                channel.finish(nil)
            } catch {
                channel.finish(error as? TransferFailure ?? TransferFailure(.badUpload, cause: error))
            }
        }
    }

    deinit {
        channel.finish(TransferFailure(.cancelled))
        task.cancel()
    }

    func read(into buffer: UnsafeMutableRawBufferPointer) throws(TransferFailure) -> Int? {
        try channel.read(into: buffer)
    }
}
