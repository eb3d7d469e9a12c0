import FoundationEssentials

extension ResponseExpectation where Value == String {
    /// Text in the charset that the reply states: UTF-8, which is the default, US-ASCII or ISO-8859-1. Another charset,
    /// or bytes that don't fit it, is a failure; nothing is replaced.
    ///
    /// The parameters are those of `data(status:mediaTypes:maximumSize:)`.
    public static func text(status: Range<Int> = 200..<300, mediaTypes: [String] = ["text/*"], maximumSize: Int? = nil)
        -> Self
    {
        Self(status: status, mediaTypes: mediaTypes, maximumSize: maximumSize) { try $0.text() }
    }
}

extension PinnedResponse {
    fileprivate func text() throws(UnexpectedResponse) -> String {
        func failure(_ reason: String) -> UnexpectedResponse {
            UnexpectedResponse(.decoding, in: self, reason, detail: headers["Content-Type"])
        }
        switch MediaType(of: headers)?.charset ?? "utf-8" {
        case "utf-8", "utf8", "us-ascii":
            let mark: [UInt8] = [0xEF, 0xBB, 0xBF]
            let bytes: Data = body.dropFirst(body.starts(with: mark) ? mark.count : 0)
            guard let text = String(validating: bytes, as: UTF8.self) else { throw failure("the body is not UTF-8") }
            return text
        case "iso-8859-1", "latin1":
            guard let text = String(data: body, encoding: .isoLatin1) else {
                throw failure("the body is not ISO-8859-1")
            }
            return text
        default:
            throw failure("the charset is not UTF-8, US-ASCII or ISO-8859-1; expect data and convert it")
        }
    }
}
