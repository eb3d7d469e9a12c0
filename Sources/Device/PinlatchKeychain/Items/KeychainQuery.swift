/// The items that have all that is given. Text is matched whole, byte for byte.
public struct KeychainQuery: Hashable, Sendable {
    /// The item's name, or nil for any.
    public var name: String?
    /// The item's kind, or nil for any.
    public var kind: KeychainItem.Kind?
    /// Attributes that the item must have, among any others.
    public var attributes: [String: String]

    /// A query for what is given.
    public init(name: String? = nil, kind: KeychainItem.Kind? = nil, attributes: [String: String] = [:]) {
        self.name = name
        self.kind = kind
        self.attributes = attributes
    }

    /// Every item of the access group.
    public static let all: Self = .init()

    static let everyItem: [String] = ["item"]

    /// What the index knows these items by. Every item has the first, so that a list of all is checked as any other.
    var terms: [[String]] {
        var terms: [[String]] = attributes.map { ["attribute", $0.key, $0.value] }
        if let name { terms.append(["name", name]) }
        if let kind { terms.append(["kind", kind.description]) }
        return [Self.everyItem] + terms
    }
}
