import FoundationEssentials
import Glibc
import PinlatchSupport

extension WipedBytes {
    /// Reads a file or a pipe, with no buffer in between that would keep a copy.
    package static func reading(_ file: URL, limit: Int) throws(UnreadableFile) -> WipedBytes {
        let path: String = try file.localPath()
        let descriptor: Int32 = open(path, O_RDONLY | O_CLOEXEC)
        guard descriptor >= 0 else { throw UnreadableFile(path: path, reason: String(cString: strerror(errno))) }
        defer { close(descriptor) }
        return try reading(descriptor: descriptor, named: path, limit: limit)
    }

    package static func reading(descriptor: Int32, named name: String, limit: Int) throws(UnreadableFile) -> WipedBytes
    {
        var pieces: [WipedBytes] = []
        var total: Int = 0
        while true {
            var count: Int = 0
            var code: Int32 = 0
            let piece = WipedBytes(count: 1 << 16) { buffer in
                count = read(descriptor, buffer.baseAddress, buffer.count)
                code = errno
            }
            if count == 0 { return WipedBytes(joining: pieces) }
            if count < 0, code == EINTR { continue }
            guard count > 0 else { throw UnreadableFile(path: name, reason: String(cString: strerror(code))) }
            total += count
            guard total <= limit else {
                throw UnreadableFile(path: name, reason: "it passes the limit of \(limit.byteSize)")
            }
            pieces.append(piece[0..<count])
        }
    }

    /// A view of the bytes for a call that takes `Data`. It must not outlive `body`.
    package func withUncopiedData<Result, Failure>(_ body: (Data) throws(Failure) -> Result) throws(Failure) -> Result {
        defer { withExtendedLifetime(self) {} }
        return try body(Data(bytesNoCopy: pointer, count: count, deallocator: .none))
    }
}
