/// The place in a policy that a rule comes from.
public struct RuleSource: Hashable, Sendable, CustomStringConvertible {
    /// The name of the policy's file, or nil if it came from code or from memory.
    public let file: String?
    let place: Place

    /// The keys that lead to the rule, such as `Pinlatch > Domains > api.example.com`.
    public var keyPath: String { place.keyPath }

    /// The file and the key path.
    public var description: String { file.map { "\($0.excerpt), \(keyPath)" } ?? keyPath }
}
