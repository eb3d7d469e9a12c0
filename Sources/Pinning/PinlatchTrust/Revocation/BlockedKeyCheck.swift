import FoundationEssentials
import PinlatchOpenSSL

/// No blocked key may be on the path, as the leaf, the anchor or between them.
struct BlockedKeyCheck: TimedCheck {
    let rules: HostRules
    let chain: ValidatedChain

    var changes: [Date] { [] }

    func run() throws(Refusal) {
        guard let member = chain.members.first(where: rules.blocks) else { return }
        throw chain.refusal(
            for: RevocationFault(
                "\(member.name), in the chain of \(chain.host), has the blocked key \(member.value.keyHash)",
                remedy: "Either something intercepts this connection, or the server needs a chain without that key."),
            by: rules.blockedKeysSource)
    }
}

extension HostRules {
    /// A key has other encodings than the usual one, such as a compressed point, and each has a hash of its own.
    func blocks(_ member: PathMember) -> Bool {
        guard !blockedKeys.isEmpty else { return false }
        let usual = try? SPKIHash(digest: member.parsed.usualPublicKeyInfo().sha256())
        return blockedKeys.contains(member.value.keyHash) || usual.map(blockedKeys.contains) ?? true
    }
}
