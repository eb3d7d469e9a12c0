import Foundation
import FoundationNetworking
import Pinlatch

/// A response body, a byte at a time. It can be read once, and dropping it ends the transfer.
public struct ResponseBytes: AsyncSequence, Sendable {
    /// Reads the bytes. It throws `URLError` if the transfer fails or the task is cancelled.
    public struct AsyncIterator: AsyncIteratorProtocol {
        @usableFromInline var buffer: [UInt8] = []
        @usableFromInline var position: Int = 0
        private var chunks: ResponseBody.AsyncIterator

        init(_ body: ResponseBody) {
            chunks = body.makeAsyncIterator()
        }

        /// The next byte, or nil at the end of the body.
        @inlinable
        public mutating func next() async throws -> UInt8? {
            if position == buffer.count, try await !refill() { return nil }
            position += 1
            return buffer[position - 1]
        }

        /// False at the end of the body.
        @usableFromInline
        mutating func refill() async throws -> Bool {
            do {
                while let chunk = try await chunks.next() {
                    buffer = Array(chunk)
                    position = 0
                    if !buffer.isEmpty { return true }
                }
                return false
            } catch {
                throw URLError.translating(error)
            }
        }
    }

    let body: ResponseBody

    /// Starts reading.
    public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(body) }

    /// The lines that aren't empty, each of up to 1 MiB.
    public var lines: ResponseLines { lines() }

    /// The lines, each of up to `maximumLength` bytes. Server-sent events need the empty ones, which end each event.
    public func lines(maximumLength: Int = 1 << 20, keepingEmpty: Bool = false) -> ResponseLines {
        ResponseLines(bytes: self, maximumLength: maximumLength, keepsEmpty: keepingEmpty)
    }
}
