import FoundationEssentials
import PinlatchSupport

/// Works out the request that follows a redirect (RFC 9110 §15.4).
enum Redirect {
    static let limit: Int = 10

    /// The only fields of the caller's that go to another origin. Any other may be a secret.
    private static let safeFields: Set<String> = [
        "accept", "accept-charset", "accept-encoding", "accept-language", "cache-control", "range", "user-agent",
    ]

    /// These go wherever `Range` goes. Without them, a part of a newer file could be joined to a part of an older.
    private static let rangeConditions: Set<String> = ["if-range", "if-match", "if-unmodified-since"]

    /// Fields that describe the body, and so stay or go with it.
    private static let contentFields: Set<String> = [
        "content-type", "content-length", "content-encoding", "content-language", "content-location", "content-digest",
        "digest", "last-modified",
    ]

    /// Nil if the response is no redirect.
    static func next(after request: PinnedRequest, response: StreamedResponse) throws -> PinnedRequest? {
        let status: Int = response.status
        guard (301...303).contains(status) || status == 307 || status == 308 else { return nil }
        let locations = Set<String>(response.headers.values(for: "Location"))
        guard let location = locations.first else { return nil }

        let origin: Origin = try RequestTarget(request.url).origin
        func failure(_ fault: String) -> NetworkError {
            NetworkError(.badRedirect, host: origin.host, "the \(status) redirect can't be followed: \(fault)")
        }
        guard locations.count == 1 else { throw failure("it names several locations") }
        guard let url = URL(string: escaped(location), relativeTo: response.url)?.absoluteURL else {
            throw failure("its Location is not a URL")
        }
        let nextOrigin: Origin
        do { nextOrigin = try RequestTarget(url).origin } catch { throw failure(error.description) }

        var next: PinnedRequest = request
        next.url = url
        next.redirectors.append(origin)
        let becomesGet: Bool = status == 303 ? request.method != .head : status <= 302 && request.method == .post
        if becomesGet {
            next.method = .get
            next.body = nil
        }
        let crosses: Bool = nextOrigin != origin
        guard next.body?.isRepeatable != false else { throw failure("a streamed body can't be sent again") }
        if crosses, let body = next.body, body.data?.isEmpty != true, !request.allowsBodyAcrossOrigins {
            throw failure("it would take the body to \(nextOrigin); set allowsBodyAcrossOrigins to allow that")
        }
        let crossing = request.headers["Range"] == nil ? safeFields : safeFields.union(rangeConditions)
        next.headers = HeaderFields(
            request.headers.filter { field in
                let name: String = field.name.lowercased()
                return contentFields.contains(name) ? next.body != nil : !crosses || crossing.contains(name)
            })
        return next
    }

    /// Escapes each byte after the authority that a URL can't hold (RFC 3986 §3.3 to §3.5), and no other. On meeting
    /// one, `URL` would also escape the `%` of the escapes around it, and so break a signed link.
    private static func escaped(_ location: String) -> String {
        let bytes = Array(location.utf8)
        let start = endOfAuthority(in: bytes)
        let fragment = bytes.firstIndex(of: UInt8(ascii: "#"))
        var result = Array(bytes[..<start])
        for index in start..<bytes.count {
            let byte = bytes[index]
            let character = Character(Unicode.Scalar(byte))
            let isLegal =
                switch character {
                case "%": bytes[index...].dropFirst().prefix(2).count { Character(Unicode.Scalar($0)).isHexDigit } == 2
                case "#": index == fragment
                default: byte < 0x80 && (character.isLetter || character.isNumber || punctuation.contains(byte))
                }
            result += isLegal ? [byte] : Array("%\([byte].hex.uppercased())".utf8)
        }
        return String(decoding: result, as: UTF8.self)
    }

    private static let punctuation: Set<UInt8> = .init("-._~!$&'()*+,;=:@/?".utf8)

    /// Zero if the reference has no authority.
    private static func endOfAuthority(in bytes: [UInt8]) -> Int {
        func endsPart(_ byte: UInt8) -> Bool { "/?#".utf8.contains(byte) }
        guard let slashes = bytes.firstIndex(where: endsPart), bytes[slashes...].starts(with: "//".utf8),
            slashes == 0 || bytes[slashes - 1] == UInt8(ascii: ":")
        else { return 0 }
        return bytes[(slashes + 2)...].firstIndex(where: endsPart) ?? bytes.count
    }
}
