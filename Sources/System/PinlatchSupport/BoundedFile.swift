import FoundationEssentials
import Glibc

/// A file that could not be read.
package struct UnreadableFile: Error, CustomStringConvertible {
    package let path: String
    package let reason: String

    package init(path: String, reason: String) {
        self.path = path
        self.reason = reason
    }

    package var description: String { "can't read \(path.printable): \(reason)" }
}

extension URL {
    /// The path of a file URL.
    package func localPath() throws(UnreadableFile) -> String {
        guard isFileURL else {
            throw UnreadableFile(path: absoluteString, reason: "it is not a file URL; use URL(filePath:)")
        }
        let local: String = path
        guard !local.isEmpty, !local.utf8.contains(0) else {
            throw UnreadableFile(path: absoluteString, reason: "it is not a valid path")
        }
        return local
    }
}

extension Data {
    /// The largest policy, certificate file or list that is read.
    package static let fileLimit: Int = 32 << 20

    /// Reads a local file, and stops at `limit`, so that an endless one such as `/dev/zero` is an error.
    package init(readingFile url: URL, limit: Int = Data.fileLimit) throws(UnreadableFile) {
        let path: String = try url.localPath()
        let descriptor: Int32 = open(path, O_RDONLY | O_CLOEXEC)
        guard descriptor >= 0 else { throw UnreadableFile(path: path, reason: String(errno: errno)) }
        defer { close(descriptor) }
        self.init()
        var buffer = [UInt8](repeating: 0, count: 64 << 10)
        while true {
            let received: Int = read(descriptor, &buffer, buffer.count)
            if received == 0 { return }
            if received < 0 {
                if errno == EINTR { continue }
                throw UnreadableFile(path: path, reason: String(errno: errno))
            }
            guard count + received <= limit else {
                throw UnreadableFile(path: path, reason: "it is larger than the limit of \(limit.byteSize)")
            }
            append(buffer, count: received)
        }
    }
}

extension Int {
    /// A number of bytes in the largest unit that divides it.
    package var byteSize: String {
        if self >= 1 << 20, isMultiple(of: 1 << 20) { return "\(self >> 20) MiB" }
        if self >= 1 << 10, isMultiple(of: 1 << 10) { return "\(self >> 10) KiB" }
        return "\(self) bytes"
    }
}
