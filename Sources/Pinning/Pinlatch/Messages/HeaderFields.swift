import PinlatchCurl
import PinlatchSupport

/// The header fields of a request or a response, in order. Letter case in a name doesn't matter.
///
/// A request's fields are checked when it is sent.
public struct HeaderFields: Sendable, RandomAccessCollection, ExpressibleByDictionaryLiteral {
    /// One field.
    public typealias Element = (name: String, value: String)

    private var fields: [Element] = []
    /// A response's fields, until they are changed. Then they move to `fields`.
    private var received: ResponseFields?

    init(received: ResponseFields) {
        self.received = received
    }

    /// The given fields. A name may repeat.
    public init(_ fields: [Element] = []) {
        self.fields = fields
    }

    /// The fields of a dictionary, in the order of their names.
    public init(_ dictionary: [String: String]) {
        fields = dictionary.sorted { $0.key < $1.key }.map { ($0.key, $0.value) }
    }

    /// The fields of a literal, in its order. A name may repeat.
    public init(dictionaryLiteral elements: (String, String)...) {
        fields = elements
    }

    /// The values for a name, joined by commas. Setting it replaces them all, and nil removes them.
    public subscript(name: String) -> String? {
        get {
            let found: [String] = values(for: name)
            return found.isEmpty ? nil : found.joined(separator: ", ")
        }
        set {
            takeOver()
            fields.removeAll { Self.areEqual($0.name, name) }
            if let newValue { add(name, newValue) }
        }
    }

    /// Each value for a name, for fields that can't be joined, such as `Set-Cookie`.
    public func values(for name: String) -> [String] {
        received?.values(for: name) ?? fields.compactMap { Self.areEqual($0.name, name) ? $0.value : nil }
    }

    /// Adds a field after any others of its name.
    public mutating func add(_ name: String, _ value: String) {
        takeOver()
        fields.append((name, value))
    }

    /// The position of the first field.
    public var startIndex: Int { fields.startIndex }
    /// The position after the last field.
    public var endIndex: Int { received?.endIndex ?? fields.endIndex }
    /// The field at a position.
    public subscript(position: Int) -> Element { received?[position] ?? fields[position] }

    /// Puts the jar's cookies before the app's own. A request may have only one such field (RFC 6265 §5.4).
    mutating func add(cookies: String?) {
        if let cookies { self["Cookie"] = ([cookies] + values(for: "Cookie")).joined(separator: "; ") }
    }

    private mutating func takeOver() {
        if let received = received.take() { fields = Array(received) }
    }

    static func areEqual(_ left: String, _ right: String) -> Bool { left.isEqual(ignoringCase: right) }
}

extension HeaderFields: Hashable {
    /// Whether both have the same fields in the same order.
    public static func == (left: Self, right: Self) -> Bool {
        left.elementsEqual(right) { areEqual($0.name, $1.name) && $0.value == $1.value }
    }

    /// Hashes the values, since a name's letter case doesn't count.
    public func hash(into hasher: inout Hasher) {
        for field in self { hasher.combine(field.value) }
    }
}
