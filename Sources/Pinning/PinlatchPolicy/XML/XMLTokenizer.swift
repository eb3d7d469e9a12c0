/// Reads well-formed XML one tag at a time. It never reads a DTD, so no entity expands and nothing is fetched.
package struct XMLTokenizer {
    /// An opening tag.
    package struct Tag {
        package let name: String
        package let attributes: [String: String]
        package let line: Int
    }

    var cursor: XMLCursor
    private var open: [Tag] = []
    /// Whether the innermost open element was written `<name/>`.
    private var isSelfClosed: Bool = false
    private var attributeCount: Int = 0

    package init(_ document: [UInt8]) throws(MalformedDocument) {
        cursor = XMLCursor(try XMLEncoding.utf8(from: document))
        _ = cursor.skip("\u{feff}")
    }

    /// The line that reading has reached.
    package var line: Int { cursor.line }

    /// Opens the outermost element. Nil if the document doesn't begin like XML.
    package mutating func root() throws(MalformedDocument) -> Tag? {
        try skipIgnorable()
        if cursor.skip("<!DOCTYPE") {
            try skipDocumentType()
            try skipIgnorable()
        }
        return cursor.skip(byte: .ascii("<")) ? try openingTag() : nil
    }

    /// Opens the next child of the current element, or closes that element and returns nil. Text is an error.
    package mutating func child() throws(MalformedDocument) -> Tag? {
        if isSelfClosed {
            isSelfClosed = false
            _ = open.popLast()
            return nil
        }
        try skipIgnorable()
        guard cursor.skip(byte: .ascii("<")) else {
            throw cursor.isAtEnd
                ? unclosed : cursor.fault("stray text in <\(current)>; remove it, or make it a comment")
        }
        guard cursor.skip(byte: .ascii("/")) else { return try openingTag() }
        let closing: String = try name()
        cursor.skipWhiteSpace()
        guard cursor.skip(byte: .ascii(">")) else { throw cursor.fault("</\(closing.excerpt) lacks its >") }
        guard closing == open.last?.name else {
            throw cursor.fault("found </\(closing.excerpt)>, but <\(current)> of line \(open.last?.line ?? 1) is open")
        }
        _ = open.popLast()
        return nil
    }

    /// The text of the current element, which is then closed. A child element is an error.
    package mutating func text() throws(MalformedDocument) -> String {
        let holder: Tag? = open.last
        let text: String = isSelfClosed ? "" : try characters(until: .ascii("<"))
        if let child = try child() {
            throw cursor.fault(
                "found <\(child.name.excerpt)> in the text of <\(holder?.name.excerpt ?? "")>; close it first")
        }
        return text
    }

    /// Closes the current element, whatever it holds. Its text is not read, so it may use a DTD's entities.
    mutating func skipElement() throws(MalformedDocument) {
        let depth: Int = open.count
        while open.count >= depth {
            while !isSelfClosed, !cursor.isAtEnd, cursor.byte != .ascii("<") { cursor.advance() }
            if isSelfClosed {
                _ = try child()
            } else if cursor.skip("<![CDATA[") {
                _ = try cursor.skip(past: "]]>", closing: "a CDATA section")
            } else if try !skipCommentOrInstruction() {
                _ = try child()
            }
        }
    }

    /// Checks that only comments and white space follow the outermost element.
    package mutating func finish(after root: Tag) throws(MalformedDocument) {
        try skipIgnorable()
        guard cursor.isAtEnd else {
            throw cursor.fault("text after </\(root.name.excerpt)> would be ignored; move it inside, or remove it")
        }
    }

    private var current: String { open.last?.name.excerpt ?? "" }

    private var unclosed: MalformedDocument {
        cursor.fault("the file ends before <\(current)> of line \(open.last?.line ?? 1) is closed; it may be cut short")
    }

    private mutating func openingTag() throws(MalformedDocument) -> Tag {
        let line: Int = cursor.line
        let element: String = try name()
        var attributes: [String: String] = [:]
        while true {
            cursor.skipWhiteSpace()
            isSelfClosed = cursor.skip(byte: .ascii("/"))
            if cursor.skip(byte: .ascii(">")) { break }
            guard !isSelfClosed, !cursor.isAtEnd else { throw cursor.fault("<\(element.excerpt) lacks its >") }
            let key: String = try name()
            guard attributes.updateValue(try attributeValue(of: key), forKey: key) == nil else {
                throw cursor.fault("the attribute \(key.quoted) appears twice; keep one")
            }
            guard attributes.count <= Self.attributeLimit else {
                throw cursor.fault("<\(element.excerpt)> passes the limit of \(Self.attributeLimit) attributes")
            }
            attributeCount += 1
            guard attributeCount <= PolicyLimits.attributes else {
                throw cursor.fault("the file passes the limit of \(PolicyLimits.attributes.grouped) attributes")
            }
        }
        guard open.count < Self.depthLimit else { throw cursor.fault(PolicyLimits.nestingMessage) }
        let tag = Tag(name: element, attributes: attributes, line: line)
        open.append(tag)
        return tag
    }

    private mutating func attributeValue(of key: String) throws(MalformedDocument) -> String {
        cursor.skipWhiteSpace()
        let hasValue: Bool = cursor.skip(byte: .ascii("="))
        cursor.skipWhiteSpace()
        let quote: UInt8 = cursor.byte
        if hasValue, quote == .ascii("\"") || quote == .ascii("'") {
            cursor.advance()
            let value: String = try characters(until: quote)
            if cursor.skip(byte: quote) { return value }
        }
        throw cursor.fault("the attribute \(key.quoted) needs a value between straight quotes")
    }

    private mutating func name() throws(MalformedDocument) -> String {
        let name: String = cursor.skipName()
        guard !name.isEmpty else { throw cursor.fault("a tag is broken: a name should stand here") }
        return name
    }

    private mutating func skipIgnorable() throws(MalformedDocument) {
        repeat { cursor.skipWhiteSpace() } while try skipCommentOrInstruction()
    }

    mutating func skipCommentOrInstruction() throws(MalformedDocument) -> Bool {
        guard cursor.byte == .ascii("<") else { return false }
        if cursor.next == .ascii("!"), cursor.skip("<!--") {
            let line: Int = cursor.line
            // A comment that was left open would swallow every key up to the end of the next one.
            guard !XMLCursor.opensComment(try cursor.skip(past: "-->", closing: "a comment")) else {
                throw MalformedDocument("a comment is still open when the next begins; end it with -->", line: line)
            }
            return true
        }
        guard cursor.next == .ascii("?") else { return false }
        _ = try cursor.skip(past: "?>", closing: "a declaration")
        return true
    }

    private mutating func skipDocumentType() throws(MalformedDocument) {
        while !cursor.skip(byte: .ascii(">")) {
            if cursor.skip(byte: .ascii("\"")) {
                _ = try cursor.skip(past: "\"", closing: "a quotation")
            } else if cursor.byte == .ascii("[") {
                throw cursor.fault("the DOCTYPE declares entities or elements, which are not read; remove its [ ] part")
            } else if cursor.isAtEnd || cursor.byte == .ascii("<") {
                throw cursor.fault("the DOCTYPE is never closed; end it with >")
            } else {
                cursor.advance()
            }
        }
    }

    private static let attributeLimit: Int = 64
    /// The nested containers, an element around them and one within.
    private static let depthLimit: Int = PolicyLimits.nesting + 2
}

extension XMLCursor {
    fileprivate static func opensComment(_ text: ArraySlice<UInt8>) -> Bool {
        var index: Int = text.startIndex
        while index + 3 < text.endIndex {
            if text[index] == 0x3c, text[index + 1] == 0x21, text[index + 2] == 0x2d, text[index + 3] == 0x2d {
                return true
            }
            index += 1
        }
        return false
    }
}
