import FoundationEssentials

/// Reading a JSON document, which stops at its first fault.
extension Field {
    func fault(_ message: String) -> MalformedDocument {
        MalformedDocument(place.keyPath.isEmpty ? message : "\(place.keyPath): \(message)", line: place.line)
    }

    func mistyped(expected: String) -> MalformedDocument {
        let found: String = value.boolean.map { "\($0)" } ?? (value.entries == nil ? value.summary : "an object")
        return fault("found \(found); write \(expected)")
    }

    /// An object's member, or nil if it is absent or null.
    func member(_ key: String) throws(MalformedDocument) -> Field? {
        guard let entries = value.entries else { throw mistyped(expected: "an object") }
        let matches: [PlistValue.Entry] = entries.filter { $0.key == key }
        guard let entry = matches.last else { return nil }
        let field = Field(entry, in: self)
        guard matches.count == 1 else { throw field.fault("the key appears twice; keep one") }
        if case .unreadable = entry.value.content { return nil }
        return field
    }

    func requiredMember(_ key: String) throws(MalformedDocument) -> Field {
        if let field = try member(key) { return field }
        throw fault("\"\(key)\" is missing; add it, or fetch the file again")
    }

    func elements() throws(MalformedDocument) -> [Field] {
        guard let items = value.items else { throw mistyped(expected: "an array") }
        return items.enumerated().map { Field(item: $1, at: $0, in: self) }
    }

    func text() throws(MalformedDocument) -> String {
        guard let text = value.string else { throw mistyped(expected: "a string") }
        return text.trimmed
    }

    func time() throws(MalformedDocument) -> Date {
        // RFC 3339 §5.6 allows a space for the T, and lower case.
        let text: String? = value.string.map { String($0.trimmed.prefix(65).uppercased().map { $0 == " " ? "T" : $0 }) }
        if let date = text.flatMap({ Date(iso8601: $0) }) { return date }
        throw mistyped(expected: "a real time with its zone, such as \"2027-03-01T09:30:00Z\"")
    }

    func base64() throws(MalformedDocument) -> Data {
        let data: Data? = value.string.flatMap { Data(lenientBase64: $0.utf8.filter { !$0.isWhiteSpace }) }
        guard let data, !data.isEmpty else { throw mistyped(expected: "a string in base64") }
        return data
    }
}
