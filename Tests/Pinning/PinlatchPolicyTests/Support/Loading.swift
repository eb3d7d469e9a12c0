import Foundation
import PinlatchTrust
import Testing

/// 2027-01-01T00:00:00Z, the time at which these tests load policies.
let newYear: Date = .init(timeIntervalSince1970: 1_798_761_600)

func load(_ plist: PlistText, in folder: URL? = nil) throws(PolicyError) -> TransportPolicy {
    try TransportPolicy(plist: plist.data, relativeTo: folder, at: newYear)
}

/// The errors of a policy that must not load.
func errors(loading plist: Data, in folder: URL? = nil, from caller: SourceLocation = #_sourceLocation)
    -> [PolicyFinding]
{
    let error: PolicyError? = #expect(throws: PolicyError.self, sourceLocation: caller) {
        try TransportPolicy(plist: plist, relativeTo: folder, at: newYear)
    }
    return error?.findings.filter { $0.severity == .error } ?? []
}

/// A policy, and words that a finding about it must hold.
struct Mistake: Sendable, CustomStringConvertible {
    let plist: PlistText
    let words: String

    init(_ words: String, _ plist: PlistText) {
        self.plist = plist
        self.words = words
    }

    var description: String { "\(words) ← \(plist)" }
}

extension [PolicyFinding] {
    func expect(_ words: String, from caller: SourceLocation = #_sourceLocation) {
        #expect(contains { $0.description.contains(words) }, "no \"\(words)\" in \(prefix(5))", sourceLocation: caller)
    }
}

extension TransportPolicy {
    func rules(_ host: String) throws -> HostRules { rules(for: try HostName(host)) }

    /// Each set of pins, with a hash shown as the byte that `PlistText.hash` made it from.
    func pins(_ host: String) throws -> [[UInt8]] {
        try rules(host).pinSets.map { $0.pins.compactMap(\.keyHash.bytes.first) }
    }
}

extension SPKIHash {
    static func of(_ byte: UInt8) -> SPKIHash { SPKIHash(digest: Data(repeating: byte, count: 32)) }
}
