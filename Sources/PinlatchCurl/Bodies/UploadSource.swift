import Foundation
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

    var isRepeatable: Bool {
        if case .pieces = content { true } else { false }
    }
}

/// Hands a body to libcurl, on the engine's thread.
protocol UploadReader: AnyObject {
    /// The count of bytes copied, 0 at the end, or nil if the app has none ready.
    func read(into buffer: UnsafeMutableRawBufferPointer) throws(TransferFailure) -> Int?
}
