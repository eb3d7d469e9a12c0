import FoundationEssentials
import PinlatchOpenSSL

/// The work that one decision may spend on its paths. A server chooses what each costs, and the engine waits meanwhile.
///
/// The unit is one comparison of a name with a constraint, about ten nanoseconds. Work is counted, not timed, so that a
/// busy machine gives the same answer.
struct PathBudget {
    static let limit: Int = 12_000_000

    private(set) var spent: Int = 0
    private var hasRefused: Bool = false
    private var weights: [X509Certificate: Weight] = [:]

    private struct Weight {
        let names: Int
        let constraints: Int
        let policies: Int
        let signatureWork: Int
    }

    /// Pays for validating a path, before that starts. A cheaper path may still follow one that is refused.
    mutating func pay(for path: CandidatePath, of host: HostName) throws(Refusal) {
        let cost = work(of: path)
        guard spent + cost <= Self.limit else {
            hasRefused = true
            throw path.refusal(
                .untrustedChain, host, "the chain of \(host) takes more work to check than the limit allows",
                remedy: "The server needs a chain with fewer names, constraints, policies or cross-signs.")
        }
        spent += cost
    }

    /// Pays for the signatures in SCTs and a staple, by their size. The cap keeps a bloated staple from shutting out
    /// a second path.
    mutating func pay(forEvidenceOf bytes: Int) { spent += min(300 * bytes, Self.limit / 4) }

    /// Says so if a path was left out, since it might have passed.
    func notingLimit(in refusal: Refusal) -> Refusal {
        var refusal = refusal
        if hasRefused { refusal.evidence.append(Evidence("the search stopped at its limit of work")) }
        return refusal
    }

    private mutating func work(of path: CandidatePath) -> Int {
        let checksPolicies = path.members.contains { $0.parsed.constrainsPolicies }
        var total = 0
        var namesBelow = 0
        for (index, member) in path.members.enumerated() {
            let weight = self.weight(of: member)
            total += 20 * member.value.der.count + namesBelow * weight.constraints
            if index > 0 { total += weight.signatureWork }
            // OpenSSL sorts a certificate's policies again for each one, and holds each against up to 1,000 nodes.
            if checksPolicies { total += weight.policies * (30 * weight.policies + 1000) }
            namesBelow += weight.names
        }
        return total
    }

    private mutating func weight(of member: PathMember) -> Weight {
        if let known = weights[member.value] { return known }
        let parsed = member.parsed
        let weight = Weight(
            names: parsed.nameCount, constraints: parsed.nameConstraintCount, policies: parsed.policyCount,
            signatureWork: member.signatureWork)
        weights[member.value] = weight
        return weight
    }
}

extension PathMember {
    /// What it costs to check one signature by this key, in the units of `PathBudget`.
    var signatureWork: Int {
        switch parsed.keyKind {
        case .rsa(let bits): (bits / 256) * (bits / 256) * parsed.exponentBits * 3
        case .ed25519, .ellipticCurve("P-256"): 15_000
        case .ellipticCurve(let name) where name.hasPrefix("P-"): 100_000
        default: 2_000_000
        }
    }
}
