import FoundationEssentials

/// A `Content-Type` value, or a pattern for one, in lower case (RFC 9110 §8.3.1).
struct MediaType: Hashable, Sendable, CustomStringConvertible {
    let type: String
    let subtype: String
    let charset: String?

    init?(_ text: String) {
        let pieces: [String] = Self.pieces(of: text)
        let names: [String] = pieces[0].split(separator: "/", omittingEmptySubsequences: false).map(String.init)
        guard names.count == 2, names.allSatisfy(PinnedRequest.isToken) else { return nil }
        let charsets = Set<String>(
            pieces.dropFirst().map { $0.lowercased() }.filter { $0.hasPrefix("charset=") }
                .map { String($0.dropFirst("charset=".count)) })
        guard charsets.count <= 1 else { return nil }
        type = names[0].lowercased()
        subtype = names[1].lowercased()
        charset = charsets.first
    }

    /// Nil if the response states no type, a malformed one, or several that differ.
    init?(of headers: HeaderFields) {
        let stated = Set<MediaType?>(headers.values(for: "Content-Type").map(MediaType.init))
        guard stated.count == 1, case let only?? = stated.first else { return nil }
        self = only
    }

    var description: String { "\(type)/\(subtype)" }

    /// Whether it fits a pattern such as `image/png`, `image/*`, `application/*+json` or `*/*`.
    func matches(_ pattern: MediaType) -> Bool {
        guard pattern.type == "*" || pattern.type == type else { return false }
        return pattern.subtype.hasPrefix("*")
            ? subtype.hasSuffix(pattern.subtype.dropFirst()) : subtype == pattern.subtype
    }

    /// Whether the text is a media type that can stand in a header line.
    static func isSendable(_ text: String) -> Bool {
        text.utf8.allSatisfy { (0x20..<0x7F).contains($0) } && MediaType(text) != nil
    }

    /// The text between the semicolons that stand outside quotes, with the quoting undone. Never empty.
    private static func pieces(of text: String) -> [String] {
        var pieces: [String] = []
        var piece: String = ""
        var isQuoted: Bool = false
        var isEscaped: Bool = false
        for scalar in text.unicodeScalars {
            switch scalar {
            case _ where isEscaped:
                piece.unicodeScalars.append(scalar)
                isEscaped = false
            case "\\" where isQuoted: isEscaped = true
            case "\"" where !pieces.isEmpty: isQuoted.toggle()
            case ";" where !isQuoted:
                pieces.append(piece)
                piece = ""
            default: piece.unicodeScalars.append(scalar)
            }
        }
        return (pieces + [piece]).map { $0.withoutBlanks }
    }
}
