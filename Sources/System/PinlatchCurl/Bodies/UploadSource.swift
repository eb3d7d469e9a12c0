import FoundationEssentials
import Glibc
import PinlatchSupport

/// A piece of a request body that can be read more than once.
package enum UploadPart: Sendable {
    case data(Data)
    case file(URL)
}

/// A request body, ready to be sent.
package struct UploadSource: Sendable {
    private enum Piece {
        case data(Data)
        case file(UploadFile)
    }

    private enum Content {
        case pieces([Piece])
        case stream(UploadProducer)
    }

    private let content: Content
    /// Nil if it is known only at the end.
    package let length: Int64?

    /// Measures the files. None stays open, since the request may have a long wait ahead.
    package init(_ parts: [UploadPart]) throws(UnreadableFile) {
        var pieces: [Piece] = []
        var length: Int64 = 0
        for part in parts {
            switch part {
            case .data(let data):
                pieces.append(.data(data))
                length += Int64(data.count)
            case .file(let url):
                let file = try UploadFile(url)
                pieces.append(.file(file))
                length += file.length
            }
        }
        content = .pieces(pieces)
        self.length = length
    }

    /// The producer starts only when a connection has been admitted.
    package init(length: Int64?, producer: @escaping UploadProducer) {
        content = .stream(producer)
        self.length = length
    }

    package var isRepeatable: Bool {
        if case .pieces = content { true } else { false }
    }

    /// Passes the bytes to `consume` in pieces, blocking while files are read. A stream is an error.
    package func read(_ consume: (Data) throws -> Void) throws {
        guard case .pieces(let pieces) = content else {
            throw TransferFailure(.badUpload, "a stream is read only once")
        }
        for piece in pieces {
            switch piece {
            case .data(let data): try consume(data)
            case .file(let file):
                let reading: UploadFile.Reading = try file.open()
                for offset in file.offsets { try consume(reading.block(at: offset)) }
            }
        }
    }

    /// Files are read away from the engine's thread, since a disk can be slower than the network.
    func makeReader(wakeEngine: @escaping @Sendable () -> Void) -> any UploadReader {
        switch content {
        case .stream(let producer):
            return StreamReader(length: length, producer: producer, wakeEngine: wakeEngine)
        case .pieces(let pieces):
            let inMemory: [Data] = pieces.compactMap { if case .data(let data) = $0 { data } else { nil } }
            if inMemory.count == pieces.count { return MemoryReader(inMemory) }
            return StreamReader(
                length: length, producer: { try await Self.write(pieces, to: $0) }, wakeEngine: wakeEngine)
        }
    }

    private static func write(_ pieces: [Piece], to channel: UploadChannel) async throws {
        let queue = BlockingQueue()
        for piece in pieces {
            switch piece {
            case .data(let data): try await channel.write(data)
            case .file(let file):
                let reading: UploadFile.Reading = try await queue.run { try file.open() }
                for offset in file.offsets { try await channel.write(queue.run { try reading.block(at: offset) }) }
            }
        }
    }
}

/// Hands a body to libcurl, on the engine's thread.
protocol UploadReader: AnyObject {
    /// The count of bytes copied, 0 at the end, or nil if the app has none ready.
    func read(into buffer: UnsafeMutableRawBufferPointer) throws(TransferFailure) -> Int?
}

private final class MemoryReader: UploadReader {
    private var pieces: ArraySlice<Data>

    init(_ pieces: [Data]) {
        self.pieces = pieces.filter { !$0.isEmpty }[...]
    }

    func read(into buffer: UnsafeMutableRawBufferPointer) -> Int? {
        guard let piece = pieces.first else { return 0 }
        let count: Int = piece.prefix(buffer.count).copyBytes(to: buffer)
        if count < piece.count { pieces[pieces.startIndex] = piece.dropFirst(count) } else { pieces.removeFirst() }
        return count
    }
}
