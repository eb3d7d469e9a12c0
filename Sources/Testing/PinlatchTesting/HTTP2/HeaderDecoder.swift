import FoundationEssentials

/// Reads the header blocks of one connection (RFC 7541).
struct HeaderDecoder {
    /// Bytes, since the table's size counts them and a value need not be UTF-8.
    private typealias Entry = (name: Data, value: Data)

    /// The dynamic table, newest first.
    private var table: [Entry] = []
    private var capacity: Int = 4096

    mutating func decode(_ block: Data) throws(TestKitError) -> [(name: String, value: String)] {
        var rest: Data = block
        var fields: [Entry] = []
        var size: Int = 0
        while let lead = rest.first {
            if lead & 0xE0 == 0x20 {
                capacity = try Self.integer(prefixBits: 5, from: &rest)
                guard capacity <= 4096 else { throw TestKitError("the header table is larger than was allowed") }
                evict()
                continue
            }
            let field: Entry =
                try lead & 0x80 != 0
                ? entry(at: Self.integer(prefixBits: 7, from: &rest))
                : literal(isIndexed: lead & 0x40 != 0, from: &rest)
            size += Self.size(of: field)
            guard size <= RequestReader.headLimit else { throw RequestReader.headTooLarge }
            fields.append(field)
        }
        return fields.map { (String(decoding: $0.name, as: UTF8.self), String(decoding: $0.value, as: UTF8.self)) }
    }

    private mutating func literal(isIndexed: Bool, from rest: inout Data) throws(TestKitError) -> Entry {
        let index: Int = try Self.integer(prefixBits: isIndexed ? 6 : 4, from: &rest)
        let field: Entry = try (index == 0 ? Self.string(from: &rest) : entry(at: index).name, Self.string(from: &rest))
        if isIndexed {
            table.insert(field, at: 0)
            evict()
        }
        return field
    }

    private func entry(at index: Int) throws(TestKitError) -> Entry {
        guard index > 0, index <= Self.staticTable.count + table.count else {
            throw TestKitError("a header's index is outside the table")
        }
        guard index <= Self.staticTable.count else { return table[index - Self.staticTable.count - 1] }
        let text: String = Self.staticTable[index - 1]
        return (Data(text.prefix { $0 != "=" }.utf8), Data(text.drop { $0 != "=" }.dropFirst().utf8))
    }

    private mutating func evict() {
        while table.map(Self.size).reduce(0, +) > capacity { table.removeLast() }
    }

    private static func size(of entry: Entry) -> Int { entry.name.count + entry.value.count + 32 }

    private static func integer(prefixBits: Int, from rest: inout Data) throws(TestKitError) -> Int {
        let mask: Int = 1 << prefixBits - 1
        guard var value = rest.popFirst().map({ Int($0) & mask }) else { throw malformed }
        guard value == mask else { return value }
        for shift in [0, 7, 14, 21] {
            guard let byte = rest.popFirst() else { break }
            value += Int(byte & 0x7F) << shift
            if byte < 0x80 { return value }
        }
        throw malformed
    }

    private static func string(from rest: inout Data) throws(TestKitError) -> Data {
        let isCoded: Bool = (rest.first ?? 0) >= 0x80
        let count: Int = try integer(prefixBits: 7, from: &rest)
        guard count <= rest.count else { throw malformed }
        defer { rest = rest.dropFirst(count) }
        return isCoded ? try HuffmanCode.decode(rest.prefix(count)) : Data(rest.prefix(count))
    }

    private static let malformed: TestKitError = .init(
        "a header block is cut short, or holds too large a number")

    /// RFC 7541 Appendix A, as `name` or `name=value`.
    private static let staticTable: [String] = [
        ":authority", ":method=GET", ":method=POST", ":path=/", ":path=/index.html", ":scheme=http", ":scheme=https",
        ":status=200", ":status=204", ":status=206", ":status=304", ":status=400", ":status=404", ":status=500",
        "accept-charset", "accept-encoding=gzip, deflate", "accept-language", "accept-ranges", "accept",
        "access-control-allow-origin", "age", "allow", "authorization", "cache-control", "content-disposition",
        "content-encoding", "content-language", "content-length", "content-location", "content-range", "content-type",
        "cookie", "date", "etag", "expect", "expires", "from", "host", "if-match", "if-modified-since", "if-none-match",
        "if-range", "if-unmodified-since", "last-modified", "link", "location", "max-forwards", "proxy-authenticate",
        "proxy-authorization", "range", "referer", "refresh", "retry-after", "server", "set-cookie",
        "strict-transport-security", "transfer-encoding", "user-agent", "vary", "via", "www-authenticate",
    ]
}
