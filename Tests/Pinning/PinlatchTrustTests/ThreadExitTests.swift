import Foundation
import PinlatchSupport
import PinlatchTrust
import Testing

struct ThreadExitTests {
    /// Foundation drops a thread's closure after OpenSSL has cleaned up for that thread. The address sanitizer's run
    /// fails if the error queue that is made then is lost.
    @Test func openSSLCanBeUsedAsAThreadEnds() async {
        let (results, sink) = AsyncStream<Bool>.makeStream()
        Thread.detachNewThread { [reader = LastReader(sink: sink)] in withExtendedLifetime(reader) {} }
        #expect(await results.first { _ in true } == true)
    }

    private final class LastReader: Sendable {
        let sink: AsyncStream<Bool>.Continuation

        init(sink: AsyncStream<Bool>.Continuation) { self.sink = sink }

        deinit { sink.yield((try? X509Certificate(der: Data([0x30, 0x00]))) == nil) }
    }
}
