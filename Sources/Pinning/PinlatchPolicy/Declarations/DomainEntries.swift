/// Entries by host, written as a dictionary literal.
///
/// A `Dictionary` literal traps on a repeated key. This keeps both, and the policy reports them as an error.
public struct DomainEntries<Entry: Sendable>: ExpressibleByDictionaryLiteral, Sendable {
    private(set) var pairs: [(name: String, entry: Entry)]

    /// Takes the entries of a literal.
    public init(dictionaryLiteral elements: (String, Entry)...) {
        pairs = elements
    }

    /// Takes the entries of a computed dictionary.
    public init(_ dictionary: [String: Entry]) {
        pairs = dictionary.sorted { $0.key < $1.key }.map { ($0.key, $0.value) }
    }

    /// Adds an entry.
    public mutating func add(_ entry: Entry, for name: String) {
        pairs.append((name, entry))
    }
}
