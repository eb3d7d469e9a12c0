import Foundation
import FoundationNetworking
import PinlatchSupport

/// An `httpBodyStream` as a sequence, for one reader.
///
/// `@unchecked Sendable`: a `URLRequest` hands its stream over, and it is then touched only on `queue`.
final class InputStreamChunks: AsyncSequence, AsyncIteratorProtocol, @unchecked Sendable {
    private static let chunkSize: Int = 64 << 10

    private let stream: InputStream
    private let queue: BlockingQueue = .init(for: .handlers)
    private var isOpen: Bool = false

    init(_ stream: InputStream) {
        self.stream = stream
    }

    deinit { if isOpen { stream.close() } }

    func makeAsyncIterator() -> InputStreamChunks { self }

    func next() async throws -> Data? { try await queue.run { try self.read() } }

    private func read() throws -> Data? {
        if !isOpen {
            // A spent stream would read as an empty body.
            guard stream.streamStatus != .closed, stream.streamStatus != .atEnd else {
                throw URLError(.requestBodyStreamExhausted, "httpBodyStream has been read already; make a new one")
            }
            if stream.streamStatus == .notOpen { stream.open() }
            isOpen = true
        }
        var buffer = [UInt8](repeating: 0, count: Self.chunkSize)
        let count: Int = stream.read(&buffer, maxLength: buffer.count)
        guard count >= 0 else { throw URLError(.cannotOpenFile, "httpBodyStream can't be read") }
        return count == 0 ? nil : Data(buffer.prefix(count))
    }
}
