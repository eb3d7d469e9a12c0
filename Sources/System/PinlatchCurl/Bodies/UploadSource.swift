import FoundationEssentials
import PinlatchSupport

/// A piece of a request body that can be read more than once.
package enum UploadPart: Sendable {
    case data(Data)
    case file(URL)
}

/// A request body, ready to be sent.
package struct UploadSource: Sendable {
    enum Content {
        case pieces([PieceReader.Piece])
        case stream(UploadProducer)
    }

    let content: Content
    /// Nil if it is known only at the end.
    package let length: Int64?

    /// Opens the files, so that the length holds for what is sent.
    package init(_ parts: [UploadPart]) throws(UnreadableFile) {
        var pieces: [PieceReader.Piece] = []
        for part in parts {
            switch part {
            case .data(let data): pieces.append(.data(data))
            case .file(let url): pieces.append(.file(try UploadFile(url)))
            }
        }
        content = .pieces(pieces)
        length = pieces.map(\.length).reduce(0, +)
    }

    /// The producer starts only when a connection has been admitted.
    package init(length: Int64?, producer: @escaping UploadProducer) {
        content = .stream(producer)
        self.length = length
    }

    /// Passes the bytes to `consume` in pieces, blocking while files are read. A stream is an error.
    package func read(_ consume: (Data) throws -> Void) throws {
        guard case .pieces(let pieces) = content else {
            throw TransferFailure(.badUpload, "a stream is read only once")
        }
        let reader = PieceReader(pieces)
        var buffer = Data(count: 64 << 10)
        while let count = try buffer.withUnsafeMutableBytes({ try reader.read(into: $0) }), count > 0 {
            try consume(buffer.prefix(count))
        }
    }

    var isRepeatable: Bool {
        if case .pieces = content { true } else { false }
    }
}

/// Hands a body to libcurl, on the engine's thread.
protocol UploadReader: AnyObject {
    /// The count of bytes copied, 0 at the end, or nil if the app has none ready.
    func read(into buffer: UnsafeMutableRawBufferPointer) throws(TransferFailure) -> Int?
}
