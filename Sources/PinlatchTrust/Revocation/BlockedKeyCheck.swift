import Foundation

/// No blocked key may be on the path, as the leaf, the anchor or between them.
struct BlockedKeyCheck: TimedCheck {
    let rules: HostRules
    let chain: ValidatedChain

    var changes: [Date] { [] }

    func run() throws(Refusal) {
        guard let member = chain.members.first(where: { rules.blockedKeys.contains($0.value.keyHash) }) else { return }
        throw chain.refusal(
            for: RevocationFault(
                "\(member.name), in the chain of \(chain.host), has the blocked key \(member.value.keyHash)",
                remedy: "Either something intercepts this connection, or the server needs a chain without that key."),
            by: rules.blockedKeysSource)
    }
}
