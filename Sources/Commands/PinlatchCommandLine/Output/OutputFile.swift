import Foundation
import PinlatchSupport

/// A file that the user named for a result. It is written whole or not at all, unless it is a device or a pipe.
package struct OutputFile: Sendable {
    package let path: String
    /// Nil for a device, a pipe or an open descriptor, which is written to and never replaced.
    private let file: AtomicFile?

    /// Checks the place and touches nothing, so that a mistake shows before any work is done.
    package init(_ given: String) throws {
        guard !given.isEmpty else { throw CommandFailure("the file name is empty") }
        path = given
        let isDescriptor: Bool = ["/dev/std", "/dev/fd/", "/proc/"].contains(where: given.hasPrefix)
        if let existing = stat.of(given), !existing.isA(S_IFDIR), isDescriptor || !existing.isA(S_IFREG) {
            guard access(given, W_OK) == 0 else { throw UnwritableFile(path: given, code: errno) }
            file = nil
        } else {
            file = try AtomicFile(given)
        }
    }

    /// False for a device, a pipe or an open descriptor.
    package var isRegular: Bool { file != nil }

    package func write(_ data: Data) async throws {
        try await write { write in try await write(data) }
    }

    package func write(_ fill: (_ write: (Data) async throws -> Void) async throws -> Void) async throws {
        if let file { return try await file.replace(fill) }
        let queue = BlockingQueue()
        let descriptor: Int32 = try await queue.runToEnd {
            let opened: Int32 = open(path, O_WRONLY | O_APPEND | O_CLOEXEC)
            guard opened >= 0 else { throw UnwritableFile(path: path, code: errno) }
            return opened
        }
        defer { queue.enqueue { close(descriptor) } }
        try await fill { data in
            let code: Int32? = try await queue.run { data.write(toDescriptor: descriptor) }
            if let code { throw UnwritableFile(path: path, code: code) }
        }
    }

    /// Removes what has been written of a regular file.
    package func abandon() { file?.abandon() }
}

extension UnwritableFile: StatusError {
    package var exitStatus: ExitStatus { .usage }
}
