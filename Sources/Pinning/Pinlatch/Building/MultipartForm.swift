import FoundationEssentials
import PinlatchCurl
import PinlatchSupport

/// The parts of a `multipart/form-data` upload (RFC 7578), in order. Send it as `RequestBody.multipart(_:)`.
///
/// A quotation mark, backslash or control character in a name or a file name is percent-encoded.
public struct MultipartForm: Sendable {
    fileprivate var parts: [Part] = []

    /// A form with no parts.
    public init() {}

    /// Adds a text field, as UTF-8.
    public mutating func add(_ name: String, _ value: String) {
        parts.append(Part(name: name, fileName: nil, contentType: nil, content: .data(Data(value.utf8))))
    }

    /// Adds bytes from memory. Most servers take a part for a file only if it has a file name.
    public mutating func add(
        _ name: String, data: Data, fileName: String? = nil, contentType: String = "application/octet-stream"
    ) {
        parts.append(Part(name: name, fileName: fileName, contentType: contentType, content: .data(data)))
    }

    /// Adds a file, which is read piece by piece as the request is sent. By default it goes under its own name.
    public mutating func add(
        _ name: String, file: URL, fileName: String? = nil, contentType: String = "application/octet-stream"
    ) {
        let fileName: String = fileName ?? file.lastPathComponent
        parts.append(Part(name: name, fileName: fileName, contentType: contentType, content: .file(file)))
    }
}

extension RequestBody {
    /// A form as `multipart/form-data`. Throws if it has no parts, or if a part's content type is malformed.
    public static func multipart(_ form: MultipartForm) throws(RequestError) -> RequestBody {
        guard !form.parts.isEmpty else { throw RequestError("a multipart form needs at least one part") }
        // 128 random bits: content can't hold the boundary by chance, and its author can't guess it.
        let boundary: String = "pinlatch-" + (0..<16).map { _ in UInt8.random(in: .min ... .max) }.hex
        var pieces: [UploadPart] = []
        for (index, part) in form.parts.enumerated() {
            guard part.contentType.map(MediaType.isSendable) ?? true else {
                throw RequestError("the content type of part \(index + 1) is malformed; write it as in image/png")
            }
            let opening: String = (index == 0 ? "" : "\r\n") + "--\(boundary)\r\n\(part.head)\r\n"
            pieces += [.data(Data(opening.utf8)), part.content]
        }
        pieces.append(.data(Data("\r\n--\(boundary)--\r\n".utf8)))
        return RequestBody(parts: pieces, contentType: "multipart/form-data; boundary=\(boundary)")
    }
}

private struct Part: Sendable {
    let name: String
    let fileName: String?
    let contentType: String?
    let content: UploadPart

    var head: String {
        var text: String = "Content-Disposition: form-data; name=\(Self.quoted(name))"
        if let fileName { text += "; filename=\(Self.quoted(fileName))" }
        if let contentType { text += "\r\nContent-Type: \(contentType)" }
        return text + "\r\n"
    }

    /// Servers disagree on whether a backslash escapes the next character, so none is sent.
    private static func quoted(_ text: String) -> String {
        let pieces: [String] = text.unicodeScalars.map {
            $0 < " " || $0 == "\u{7f}" || $0 == "\"" || $0 == "\\" ? String($0).percentEncoded : String($0)
        }
        return "\"" + pieces.joined() + "\""
    }
}
