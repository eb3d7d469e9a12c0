import Foundation
import PinlatchSupport

/// Standard input, in chunks. It is read off Swift's cooperative pool, and only as fast as it is asked for.
package struct StandardInput: AsyncSequence, AsyncIteratorProtocol {
    private let queue: BlockingQueue = .init()

    package init() {}

    package func makeAsyncIterator() -> Self { self }

    package func next() async throws -> Data? { try await queue.run(Self.read) }

    /// Blocks. Not by way of `/dev/stdin`, which can't be opened when it is a socket.
    @Sendable package static func read() throws -> Data? {
        var buffer = [UInt8](repeating: 0, count: 64 << 10)
        while true {
            let count: Int = Glibc.read(STDIN_FILENO, &buffer, buffer.count)
            if count >= 0 { return count == 0 ? nil : Data(buffer.prefix(count)) }
            if errno != EINTR { throw CommandFailure("can't read standard input: \(String(errno: errno))") }
        }
    }
}
