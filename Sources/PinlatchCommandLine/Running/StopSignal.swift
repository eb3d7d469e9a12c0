import Foundation

/// Turns SIGINT and SIGTERM into something to await, from the moment that it is made.
package struct StopSignal: Sendable {
    /// Writing to a pipe is one of the few things that a signal handler may do.
    private static let pipe: Pipe = Pipe()
    private static let writingEnd: Int32 = pipe.fileHandleForWriting.fileDescriptor

    package init() {
        // This also runs the lazy initializers, which a handler must not.
        _ = fcntl(Self.writingEnd, F_SETFL, O_NONBLOCK)
        for number in [SIGINT, SIGTERM] {
            signal(number) { _ in
                var byte: UInt8 = 0
                _ = write(StopSignal.writingEnd, &byte, 1)
            }
        }
    }

    package func wait() async {
        await withCheckedContinuation { (continuation: CheckedContinuation<Void, Never>) in
            Thread.detachNewThread {
                var byte: UInt8 = 0
                while read(Self.pipe.fileHandleForReading.fileDescriptor, &byte, 1) < 0, errno == EINTR {}
                continuation.resume()
            }
        }
    }
}
