import FoundationEssentials
import PinlatchDeviceOpenSSL
import PinlatchSupport

extension RequestBody {
    /// The SHA-256 of what will be sent. Files are read in pieces, away from Swift's cooperative threads.
    func sha256() async throws -> Data {
        guard isRepeatable else {
            throw RequestError(
                "a streamed body can't be read ahead to be signed; send data or a file, or set Content-Digest yourself")
        }
        if let data { return try failing(as: .unavailable) { try data.sha256() } }
        // A cancelled call returns at once, and this then stops the reading.
        let isAwaited = Locked<Bool>(true)
        defer { isAwaited.withLock { $0 = false } }
        return try await BlockingQueue().run {
            let digest: RunningDigest = try failing(as: .unavailable) { try RunningDigest() }
            try read { piece in
                guard isAwaited.current else { throw CancellationError() }
                try failing(as: .unavailable) { try digest.add(piece) }
            }
            return try failing(as: .unavailable) { try digest.finish() }
        }
    }
}
