import CPinlatchCurl
import FoundationEssentials
import PinlatchSupport

/// Undoes content codings with zlib. libcurl takes a cut stream for whole, and refuses a second gzip member.
extension Data {
    /// `codings` are in the order in which the server applied them. With one that is no compression that we asked for,
    /// the body stays as it came.
    package func decoded(from codings: [String], limit: Int) throws(TransferFailure) -> Data {
        let applied: [String] = codings.flatMap { $0.lowercased().split(separator: ",") }.map {
            String($0).withoutBlanks
        }
        .filter { $0 != "identity" && !$0.isEmpty }
        guard !isEmpty, applied.allSatisfy(["gzip", "x-gzip", "deflate"].contains) else { return self }
        guard applied.count <= 5 else { throw TransferFailure(.badResponse, "the body has more than five codings") }
        var body: Data = self
        for coding in applied.reversed() {
            // Some servers send deflate without its zlib wrapper (RFC 9110 §8.4.1.2).
            let start: Int = body.prefix(2).reduce(0) { $0 << 8 | Int($1) }
            let isBare: Bool = coding == "deflate" && (start >> 8 & 0x0F != 8 || start % 31 != 0)
            body = try body.inflated(windowBits: isBare ? -MAX_WBITS : MAX_WBITS + 32, limit: limit)
        }
        return body
    }

    private func inflated(windowBits: Int32, limit: Int) throws(TransferFailure) -> Data {
        let stream: UnsafeMutablePointer<z_stream> = .allocate(capacity: 1)
        stream.initialize(to: z_stream())
        defer { stream.deallocate() }
        guard pinlatch_inflate_init(stream, windowBits) == Z_OK else {
            throw TransferFailure(.unavailable, "zlib is out of memory")
        }
        defer { inflateEnd(stream) }
        var output = Data()
        var buffer = [UInt8](repeating: 0, count: 32 << 10)
        var rest: Data = self
        while true {
            let step: pinlatch_inflate_step = rest.withUnsafeBytes {
                pinlatch_inflate(stream, $0.baseAddress, Swift.min($0.count, 1 << 30), &buffer, buffer.count)
            }
            guard step.written <= limit - output.count else {
                throw TransferFailure(.bodyTooLarge, "the response body passes the limit of \(limit.byteSize)")
            }
            output.append(buffer, count: step.written)
            rest = rest.dropFirst(step.read)
            switch step.status {
            case Z_OK: continue
            // A gzip file is a series of members (RFC 1952 §2.2).
            case Z_STREAM_END where rest.starts(with: [0x1F, 0x8B]): inflateReset(stream)
            case Z_STREAM_END where rest.allSatisfy { $0 == 0 }: return output
            case Z_BUF_ERROR: throw TransferFailure(.badResponse, "the compressed body is cut short")
            default: throw TransferFailure(.badResponse, "the compressed body is damaged, or has bytes after its end")
            }
        }
    }
}
