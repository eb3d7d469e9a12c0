import FoundationEssentials
import Glibc
import PinlatchSupport

/// Reads a body that is made of bytes in memory and files.
final class PieceReader: UploadReader {
    enum Piece {
        case data(Data)
        case file(UploadFile)

        var length: Int64 {
            switch self {
            case .data(let data): Int64(data.count)
            case .file(let file): file.length
            }
        }
    }

    private var pieces: ArraySlice<Piece>
    private var offset: Int64 = 0

    init(_ pieces: [Piece]) {
        self.pieces = pieces[...]
    }

    func read(into buffer: UnsafeMutableRawBufferPointer) throws(TransferFailure) -> Int? {
        while let piece = pieces.first, offset == piece.length {
            pieces = pieces.dropFirst()
            offset = 0
        }
        guard let piece = pieces.first else { return 0 }
        let room: UnsafeMutableRawBufferPointer = .init(rebasing: buffer.prefix(Int(clamping: piece.length - offset)))
        let count: Int =
            switch piece {
            case .data(let data): data.dropFirst(Int(offset)).prefix(room.count).copyBytes(to: room)
            case .file(let file): try file.read(at: offset, into: room)
            }
        offset += Int64(count)
        return count
    }
}

/// An open regular file, and the length that it had then.
final class UploadFile: Sendable {
    let length: Int64
    private let descriptor: Int32
    private let path: String

    init(_ url: URL) throws(UnreadableFile) {
        path = try url.localPath()
        // Without O_NONBLOCK, opening a pipe would wait for a writer.
        descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK)
        var status = stat()
        let fault: String? = descriptor >= 0 && fstat(descriptor, &status) == 0 ? nil : String(errno: errno)
        length = Int64(status.st_size)
        if let fault { throw UnreadableFile(path: path, reason: fault) }
        // Files under /proc call themselves regular and empty.
        var probe: UInt8 = 0
        guard status.st_mode & S_IFMT == S_IFREG, length > 0 || pread(descriptor, &probe, 1, 0) == 0 else {
            throw UnreadableFile(path: path, reason: "it is not a regular file with a length; send it as a stream")
        }
    }

    deinit { if descriptor >= 0 { close(descriptor) } }

    func read(at offset: Int64, into buffer: UnsafeMutableRawBufferPointer) throws(TransferFailure) -> Int {
        while true {
            let count: Int = pread(descriptor, buffer.baseAddress, buffer.count, off_t(offset))
            if count > 0 { return count }
            if count < 0, errno == EINTR { continue }
            let reason: String = count == 0 ? "it grew shorter while it was being sent" : String(errno: errno)
            throw TransferFailure(.badUpload, UnreadableFile(path: path, reason: reason).description)
        }
    }
}
