import Foundation

/// Catches the signals that ask a program to stop, from the moment that it is made.
package struct StopSignal: Sendable {
    /// Writing to a pipe is one of the few things that a signal handler may do.
    private static let pipe: Pipe = .init()
    private static let writingEnd: Int32 = pipe.fileHandleForWriting.fileDescriptor

    package init(_ numbers: [Int32] = [SIGINT, SIGTERM]) {
        // This also runs the lazy initializers, which a handler must not.
        _ = fcntl(Self.writingEnd, F_SETFL, O_NONBLOCK)
        for number in numbers {
            signal(number) { number in
                var byte = UInt8(truncatingIfNeeded: number)
                _ = write(StopSignal.writingEnd, &byte, 1)
            }
        }
    }

    /// A signal that the parent ignores, as `nohup` does, stays ignored.
    package static var heeded: [Int32] { [SIGINT, SIGTERM, SIGHUP].filter { !isIgnored($0) } }

    /// Runs `cleanUp` when a signal comes, and then dies of that signal, so that a shell's loop stops too.
    package static func beforeDying(_ cleanUp: @escaping @Sendable () -> Void) {
        StopSignal(heeded).onArrival { number in
            cleanUp()
            signal(number, SIG_DFL)
            kill(getpid(), number)
        }
    }

    package func wait() async {
        await withCheckedContinuation { (continuation: CheckedContinuation<Void, Never>) in
            onArrival { _ in continuation.resume() }
        }
    }

    private func onArrival(_ action: @escaping @Sendable (Int32) -> Void) {
        Thread.detachNewThread {
            var byte: UInt8 = 0
            while read(Self.pipe.fileHandleForReading.fileDescriptor, &byte, 1) < 0, errno == EINTR {}
            action(Int32(byte))
        }
    }

    private static func isIgnored(_ number: Int32) -> Bool {
        var action = sigaction()
        sigaction(number, nil, &action)
        return unsafeBitCast(action.__sigaction_handler, to: Int.self) == unsafeBitCast(SIG_IGN, to: Int.self)
    }
}
