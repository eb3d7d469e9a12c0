import FoundationEssentials
import Glibc

/// A file that could not be written.
package struct UnwritableFile: Error, CustomStringConvertible {
    package let path: String
    package let code: Int32
    package let reason: String

    package init(path: String, code: Int32, reason: String? = nil) {
        self.path = path
        self.code = code
        self.reason = reason ?? String(errno: code)
    }

    package var description: String { "can't write \(path.printable): \(reason)" }
}

extension Data {
    /// Writes every byte, or returns the `errno` that stopped it.
    package func write(toDescriptor descriptor: Int32) -> Int32? {
        withUnsafeBytes { (bytes: UnsafeRawBufferPointer) in
            var offset: Int = 0
            while let start = bytes.baseAddress, offset < bytes.count {
                let written: Int = Glibc.write(descriptor, start + offset, bytes.count - offset)
                if written >= 0 {
                    offset += written
                } else if errno == EAGAIN {
                    var request = pollfd(fd: descriptor, events: Int16(POLLOUT), revents: 0)
                    poll(&request, 1, -1)
                } else if errno != EINTR {
                    return errno
                }
            }
            return nil
        }
    }
}

extension stat {
    /// What is at a path, through any links. Nil leaves the cause in `errno`.
    package static func of(_ path: String) -> stat? {
        var status = stat()
        return stat(path, &status) == 0 ? status : nil
    }

    package func isA(_ type: mode_t) -> Bool { st_mode & S_IFMT == type }
}

extension URL {
    /// Makes a file's new name survive a power cut, where its folder can be opened.
    package func syncFolder() {
        let folder: Int32 = open(deletingLastPathComponent().path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
        guard folder >= 0 else { return }
        fsync(folder)
        close(folder)
    }
}
