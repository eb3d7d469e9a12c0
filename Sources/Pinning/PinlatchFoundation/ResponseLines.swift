import Foundation
import FoundationNetworking
import PinlatchSupport

/// A response body as lines of UTF-8 that end in LF, CR or CRLF. Bytes that aren't UTF-8 become U+FFFD.
public struct ResponseLines: AsyncSequence, Sendable {
    /// Reads the lines. One that passes the limit throws `URLError.dataLengthExceedsMaximum`.
    public struct AsyncIterator: AsyncIteratorProtocol {
        private static let lineFeed: UInt8 = 0x0A
        private static let carriageReturn: UInt8 = 0x0D

        private let lines: ResponseLines
        private var bytes: ResponseBytes.AsyncIterator
        /// A line is given at its CR, without waiting to see whether an LF follows.
        private var followsCarriageReturn: Bool = false
        private var failure: URLError?

        init(_ lines: ResponseLines) {
            self.lines = lines
            bytes = lines.bytes.makeAsyncIterator()
        }

        /// The next line without its ending, or nil at the end of the body.
        public mutating func next() async throws -> String? {
            if let failure { throw failure }
            var line: [UInt8] = []
            while let byte = try await bytes.next() {
                let completesPair: Bool = followsCarriageReturn && byte == Self.lineFeed
                followsCarriageReturn = byte == Self.carriageReturn
                if byte == Self.lineFeed || byte == Self.carriageReturn {
                    if completesPair || (line.isEmpty && !lines.keepsEmpty) { continue }
                    return String(decoding: line, as: UTF8.self)
                }
                guard line.count < lines.maximumLength else {
                    lines.bytes.body.cancel()
                    failure = URLError(
                        .dataLengthExceedsMaximum,
                        "a line passes the limit of \(lines.maximumLength.byteSize); see lines(maximumLength:)")
                    return try await next()
                }
                line.append(byte)
            }
            return line.isEmpty ? nil : String(decoding: line, as: UTF8.self)
        }
    }

    let bytes: ResponseBytes
    let maximumLength: Int
    let keepsEmpty: Bool

    /// Starts reading.
    public func makeAsyncIterator() -> AsyncIterator { AsyncIterator(self) }
}
