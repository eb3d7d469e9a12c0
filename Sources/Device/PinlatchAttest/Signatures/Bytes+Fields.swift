import PinlatchSupport

extension [UInt8] {
    /// Appends a header's lines, trimmed and joined by commas (RFC 9421 §2.1), and says whether it has any.
    ///
    /// `limit` bounds the whole array.
    mutating func append(field name: String, of headers: [(name: String, value: String)], limit: Int)
        throws(AttestationFailure) -> Bool
    {
        var isFound: Bool = false
        for header in headers where header.name.isEqual(ignoringCase: name) {
            if isFound { self += ", ".utf8 }
            isFound = true
            let start: Int = count
            try append(text: header.value, of: name, limit: limit)
            while count > start, self[count - 1].isBlank { removeLast() }
            removeSubrange(start..<(self[start...].firstIndex { !$0.isBlank } ?? count))
        }
        return isFound
    }

    /// Refuses all but printable ASCII and tabs, so that no value can pass for another line of a signature's base.
    mutating func append(text: String, of name: String, limit: Int) throws(AttestationFailure) {
        let start: Int = count
        guard text.utf8.count <= limit - start else {
            throw AttestationFailure(.malformed, "\(name.prefix(64)) passes the limit of \(limit) bytes; shorten it")
        }
        self += text.utf8
        guard self[start...].allSatisfy({ ($0 >= 0x20 && $0 < 0x7F) || $0 == 0x09 }) else {
            throw AttestationFailure(
                .malformed, "\(name.prefix(64)) holds a control character or Unicode; encode it in ASCII")
        }
    }
}

extension UInt8 {
    var isBlank: Bool { self == 0x20 || self == 0x09 }
}
