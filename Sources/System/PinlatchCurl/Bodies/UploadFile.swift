import FoundationEssentials
import Glibc
import PinlatchSupport

/// A regular file, and the length that it had when its request was made.
struct UploadFile: Sendable {
    /// The file while it is open.
    final class Reading: Sendable {
        fileprivate let descriptor: Int32
        fileprivate let inode: UInt64
        fileprivate let size: Int64
        private let path: String
        private let length: Int64?

        fileprivate init(_ path: String, length: Int64?) throws(UnreadableFile) {
            // Without O_NONBLOCK, opening a pipe would wait for a writer.
            let descriptor: Int32 = Glibc.open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
            var status = stat()
            let fault: String? = descriptor >= 0 && fstat(descriptor, &status) == 0 ? nil : String(errno: errno)
            self.descriptor = descriptor
            self.path = path
            self.length = length
            inode = UInt64(status.st_ino)
            size = Int64(status.st_size)
            if let fault { throw UnreadableFile(path: path, reason: fault) }
            // Files under /proc call themselves regular and empty.
            var probe: UInt8 = 0
            guard status.isA(S_IFREG), size > 0 || pread(descriptor, &probe, 1, 0) == 0 else {
                throw UnreadableFile(path: path, reason: "it is not a regular file with a length; send it as a stream")
            }
        }

        deinit { if descriptor >= 0 { close(descriptor) } }

        func block(at offset: Int64) throws(TransferFailure) -> Data {
            var block = Data(count: Int(min(UploadFile.blockSize, (length ?? size) - offset)))
            var filled: Int = 0
            while filled < block.count {
                let count: Int = block.withUnsafeMutableBytes {
                    pread(descriptor, $0.baseAddress.map { $0 + filled }, $0.count - filled, off_t(offset) + filled)
                }
                if count < 0, errno == EINTR { continue }
                guard count > 0 else {
                    let reason: String = count == 0 ? "it grew shorter while it was being sent" : String(errno: errno)
                    throw TransferFailure(.badUpload, UnreadableFile(path: path, reason: reason).description)
                }
                filled += count
            }
            return block
        }
    }

    fileprivate static let blockSize: Int64 = 256 << 10

    let length: Int64
    private let path: String
    private let inode: UInt64

    init(_ url: URL) throws(UnreadableFile) {
        path = try url.absoluteURL.localPath()
        let reading = try Reading(path, length: nil)
        length = reading.size
        inode = reading.inode
    }

    var offsets: StrideTo<Int64> { stride(from: 0, to: length, by: Int(Self.blockSize)) }

    func open() throws(TransferFailure) -> Reading {
        do throws(UnreadableFile) {
            let reading = try Reading(path, length: length)
            // The start of another file must not pass for the whole of this one.
            guard reading.inode == inode || reading.size == length else {
                throw UnreadableFile(path: path, reason: "it was replaced while its request was waiting")
            }
            return reading
        } catch {
            throw TransferFailure(.badUpload, error.description)
        }
    }
}
