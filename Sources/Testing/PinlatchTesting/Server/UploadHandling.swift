import FoundationEssentials
import PinlatchSupport
import PinlatchTestOpenSSL

/// What a test server does with request bodies.
public struct UploadHandling: Sendable {
    let keepsBytes: Bool
    private var pause: Duration = .zero
    private var hold: (gate: ReplyGate, offset: Int)?

    /// Each is kept in `ReceivedRequest.body`, up to 256 MiB.
    public static let keep: Self = .init(keepsBytes: true)

    /// Each is counted in `ReceivedRequest.bodyByteCount` and dropped, so it may have any size.
    public static let discard: Self = .init(keepsBytes: false)

    /// The same, resting for this long after each mebibyte of a body.
    public func slowed(by pause: Duration) -> Self {
        var handling: Self = self
        handling.pause = pause
        return handling
    }

    /// The same, reading no more of the connection once a body has passed `afterBytes`, until the gate opens.
    public func held(by gate: ReplyGate, afterBytes: Int = 0) -> Self {
        var handling: Self = self
        handling.hold = (gate, afterBytes)
        return handling
    }

    /// Adds a part of the body to the request, and blocks for as long as it was told to.
    func take(_ part: Data, into request: inout ReceivedRequest, on socket: StreamSocket) throws(TestKitError) {
        let before: Int = request.bodyByteCount
        request.bodyByteCount += part.count
        if keepsBytes {
            guard request.bodyByteCount <= RequestReader.bodyLimit else { throw RequestReader.badLength }
            request.body += part
        }
        if pause > .zero, request.bodyByteCount >> 20 > before >> 20 {
            pauseThread(for: pause)
        }
        if let hold, before <= max(hold.offset, 0), request.bodyByteCount > hold.offset {
            guard socket.wait(for: hold.gate.latch) else { throw RequestReader.cutShort }
        }
    }
}
