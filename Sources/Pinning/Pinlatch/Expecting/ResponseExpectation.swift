import FoundationEssentials
import PinlatchSupport

/// What a reply must be, and how its body becomes a value. Make one with `data`, `text`, `json` or `image`.
///
/// The checks run in the order status, media type, size, content. The first to fail throws `UnexpectedResponse`.
public struct ResponseExpectation<Value: Sendable>: Sendable {
    let status: Range<Int>
    let mediaTypes: [String]
    let maximumSize: Int?
    let decode: @Sendable (PinnedResponse) throws -> Value

    func value(of response: PinnedResponse) throws -> Value {
        let patterns: [MediaType] = try checkedPatterns()
        guard status.contains(response.status) else {
            throw UnexpectedResponse(status: response, expected: status, serverText: response.body)
        }
        if !patterns.isEmpty { try Self.checkMediaType(of: response, against: patterns) }
        if let maximumSize, response.body.count > maximumSize {
            throw UnexpectedResponse(.size, in: response, "the body is larger than \(maximumSize.byteSize)")
        }
        return try decode(response)
    }

    /// The media types, once the expectation is known to be one that a reply could meet.
    func checkedPatterns() throws(RequestError) -> [MediaType] {
        guard !status.isEmpty else { throw RequestError("the expected status range is empty; write it as 200..<300") }
        guard maximumSize ?? 0 >= 0 else { throw RequestError("maximumSize can't be negative") }
        let patterns: [MediaType] = mediaTypes.filter { !$0.contains(";") }.compactMap(MediaType.init)
        guard patterns.count == mediaTypes.count else {
            throw RequestError("an expected media type is malformed; write it as in image/png, with no parameters")
        }
        return patterns
    }

    private static func checkMediaType(of response: PinnedResponse, against patterns: [MediaType]) throws {
        if let type = MediaType(of: response.headers), patterns.contains(where: type.matches) { return }
        let stated: String? = response.headers["Content-Type"]
        let wanted: String = patterns.map(\.description).joined(separator: " or ")
        let reason: String = stated == nil ? "no media type is stated; expected" : "the media type is not"
        throw UnexpectedResponse(.mediaType, in: response, "\(reason) \(wanted)", detail: stated)
    }
}

extension ResponseExpectation where Value == Data {
    /// The body's bytes.
    ///
    /// - Parameters:
    ///   - status: The statuses that are accepted.
    ///   - mediaTypes: Types such as `application/pdf`, or patterns such as `image/*` and `application/*+json`. With
    ///     none, `Content-Type` is not checked.
    ///   - maximumSize: The most bytes after decompression, in place of the client's `maximumBodySize`.
    public static func data(status: Range<Int> = 200..<300, mediaTypes: [String] = [], maximumSize: Int? = nil) -> Self
    {
        Self(status: status, mediaTypes: mediaTypes, maximumSize: maximumSize) { $0.body }
    }
}

extension ResponseExpectation where Value: Decodable {
    /// A value from JSON. The other parameters are those of `data(status:mediaTypes:maximumSize:)`.
    public static func json(
        _ type: Value.Type, status: Range<Int> = 200..<300,
        mediaTypes: [String] = ["application/json", "application/*+json"], maximumSize: Int? = nil,
        decoder: JSONDecoder = JSONDecoder()
    ) -> Self {
        Self(status: status, mediaTypes: mediaTypes, maximumSize: maximumSize) { response in
            do {
                return try decoder.decode(Value.self, from: response.body)
            } catch {
                // A decoder quotes the keys and values that it met, so its words are the server's.
                throw UnexpectedResponse(
                    .decoding, in: response, "the body is not JSON for \(Value.self)", detail: "\(error)")
            }
        }
    }
}
