import PinlatchTestOpenSSL

/// Holds replies back, for tests of cancellation and time limits. See `TestResponse.held(by:afterBytes:)`.
public final class ReplyGate: Sendable {
    let latch: Latch

    /// Makes a closed gate.
    public init() throws(TestKitError) {
        latch = try TestKitError.wrapping { try Latch() }
    }

    /// Lets the held replies go, and all later ones.
    public func open() { latch.set() }
}
