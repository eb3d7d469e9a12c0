import FoundationEssentials

/// An image file whose first bytes agree with its media type. The rest has not been parsed.
public struct ReceivedImage: Hashable, Sendable {
    /// A kind of image file. Later releases may add kinds.
    public struct Format: Hashable, Sendable {
        /// The media type, such as `image/png`.
        public let mediaType: String
        fileprivate let signature: [UInt8]

        /// JPEG: the start-of-image marker and the first byte of the next marker.
        public static let jpeg: Self = .init(mediaType: "image/jpeg", signature: [0xFF, 0xD8, 0xFF])
        /// PNG (RFC 2083 §3.1).
        public static let png: Self = .init(
            mediaType: "image/png", signature: [0x89, 0x50, 0x4E, 0x47, 0x0D, 0x0A, 0x1A, 0x0A])
    }

    /// The kind of file.
    public let format: Format
    /// The whole file.
    public let data: Data
}

extension ResponseExpectation where Value == ReceivedImage {
    /// An image that has the media type of one of the formats and starts with that format's signature.
    ///
    /// The other parameters are those of `data(status:mediaTypes:maximumSize:)`.
    public static func image(
        _ formats: [ReceivedImage.Format] = [.jpeg, .png], status: Range<Int> = 200..<300, maximumSize: Int? = nil
    ) -> Self {
        Self(status: status, mediaTypes: formats.map(\.mediaType), maximumSize: maximumSize) { response in
            let stated: String? = MediaType(of: response.headers)?.description
            guard let format = formats.first(where: { $0.mediaType == stated }) else {
                throw RequestError("the list of image formats is empty; name one, as in [.png]")
            }
            guard response.body.starts(with: format.signature) else {
                throw UnexpectedResponse(
                    .signature, in: response, "the body lacks the signature of \(format.mediaType)")
            }
            return ReceivedImage(format: format, data: response.body)
        }
    }
}
