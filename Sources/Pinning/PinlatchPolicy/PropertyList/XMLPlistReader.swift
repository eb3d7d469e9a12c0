import FoundationEssentials

/// Gives XML elements their meaning as a property list.
struct XMLPlistReader {
    private var xml: XMLTokenizer
    private var counter: ValueCounter

    static func read(_ bytes: [UInt8]) throws(MalformedDocument) -> PlistValue {
        let xml = try XMLTokenizer(bytes)
        return try ValueCounter.tree { (counter) throws(MalformedDocument) in
            var reader = XMLPlistReader(xml: xml, counter: counter)
            let tree: PlistValue = try reader.document()
            return (tree, reader.counter)
        }
    }

    private mutating func document() throws(MalformedDocument) -> PlistValue {
        guard let root = try xml.root(), root.name == "plist" || root.name == "dict" else {
            throw fault(
                "this is not a property list; write XML with only comments before its <plist> element, or a binary list"
            )
        }
        guard let first = root.name == "plist" ? try xml.child() : root else {
            throw fault("<plist> is empty; put a <dict> in it")
        }
        let result: PlistValue = try value(first, line: first.line, depth: 0)
        if root.name == "plist", try xml.child() != nil {
            throw fault("<plist> holds a second value, which would be ignored; move it into the first <dict>")
        }
        try xml.finish(after: root)
        return result
    }

    private mutating func value(_ tag: XMLTokenizer.Tag, line: Int, depth: Int) throws(MalformedDocument) -> PlistValue
    {
        try count()
        guard tag.name == "dict" || tag.name == "array" else { return PlistValue(try scalar(tag), line: line) }
        guard depth < PolicyLimits.nesting else { throw fault(PolicyLimits.nestingMessage) }
        if tag.name == "dict" { return PlistValue(.dictionary(try entries(depth: depth + 1)), line: line) }
        var items: [PlistValue] = []
        while let item = try xml.child() {
            let member: PlistValue = try value(item, line: item.line, depth: depth + 1)
            if counter.keepsValues { items.append(member) }
        }
        return PlistValue(.array(items), line: line)
    }

    private mutating func entries(depth: Int) throws(MalformedDocument) -> [PlistValue.Entry] {
        var entries: [PlistValue.Entry] = []
        while let keyTag = try xml.child() {
            guard keyTag.name == "key" else {
                throw fault("<\(keyTag.name.excerpt)> has no key; in a <dict>, put a <key> before each value")
            }
            try count()
            let key: String = try xml.text()
            guard let tag = try xml.child(), tag.name != "key" else {
                throw MalformedDocument("the key \(key.quoted) has no value; add one after it", line: keyTag.line)
            }
            let member: PlistValue = try value(tag, line: keyTag.line, depth: depth)
            if counter.keepsValues { entries.append(PlistValue.Entry(key: key, value: member)) }
        }
        return entries
    }

    private mutating func scalar(_ tag: XMLTokenizer.Tag) throws(MalformedDocument) -> PlistValue.Content {
        switch tag.name {
        case "string":
            return .string(try xml.text())
        case "true", "false":
            guard try xml.child() == nil else { throw fault("<\(tag.name)> holds something; write <\(tag.name)/>") }
            return .boolean(tag.name == "true")
        case "integer", "real", "date", "data":
            let text: String = try xml.text()
            return counter.decodes(bytes: text.utf8.count) ? Self.decode(text, as: tag.name) : .unreadable("skipped")
        default:
            throw fault(
                "<\(tag.name.excerpt)> can't stand here; write <dict>, <array>, <string>, <true/>, <false/>, <date>, "
                    + "<data>, <integer> or <real>")
        }
    }

    private static func decode(_ text: String, as kind: String) -> PlistValue.Content {
        switch kind {
        case "integer":
            let text: String = text.trimmed
            let number: Int? = text.hasPrefix("0x") ? Int(text.dropFirst(2), radix: 16) : Int(text)
            return number.map { .integer($0) } ?? .unreadable("a bad <integer>")
        case "real":
            return Double(text.trimmed).map { .real($0) } ?? .unreadable("a bad <real>")
        case "date":
            return Date(iso8601: text.trimmed).map { .date($0) } ?? .unreadable("an impossible date")
        default:
            let data = Data(lenientBase64: text.utf8.lazy.filter { !$0.isWhiteSpace })
            return data.map { .data([UInt8]($0)) } ?? .unreadable("<data> that is not base64")
        }
    }

    private mutating func count() throws(MalformedDocument) {
        counter.add()
        guard counter.isWithinLimit else {
            throw fault("the policy passes the limit of \(PolicyLimits.values.grouped) keys and values")
        }
    }

    private func fault(_ message: String) -> MalformedDocument { MalformedDocument(message, line: xml.line) }
}
