import FoundationEssentials
import PinlatchOpenSSL
import PinlatchSupport

/// A place where trusted certificates are looked up by name.
protocol IssuerSource: Sendable {
    func certificates(named subject: NameHash) -> [PathMember]

    /// Whether its trust settings rule the certificate out, whoever vouches for it.
    func rejects(_ member: PathMember) -> Bool

    /// What kept the source from being read, for a refusal to mention.
    var faults: [String] { get }

    /// Starts to read, on another thread, what a handshake is about to need.
    func readAhead()
}

extension IssuerSource {
    func readAhead() {}
}

/// Certificates filed by subject. Each is parsed when first asked for: parsing a whole bundle takes longer than a
/// handshake.
final class CertificateIndex: IssuerSource {
    private let encodings: [NameHash: [Data]]
    private let parsed: Locked<[NameHash: [PathMember]]> = .init([:])
    private let rejected: Set<Data>
    private let rejectedKeys: Set<SPKIHash>
    let faults: [String]

    init(_ certificates: [Data], rejected: Set<Data> = [], faults: [String] = []) {
        var encodings: [NameHash: [Data]] = [:]
        for der in certificates {
            if let subject = NameHash(subjectOf: der) { encodings[subject, default: []].append(der) }
        }
        self.encodings = encodings
        self.rejected = rejected
        rejectedKeys = Set(rejected.compactMap { try? X509Certificate(der: $0).keyHash })
        self.faults = faults
    }

    /// Another certificate for a rejected key, such as a cross-sign, is rejected too, unless that key is also trusted here.
    func rejects(_ member: PathMember) -> Bool {
        guard !rejected.isEmpty, rejectedKeys.contains(member.value.keyHash) else { return false }
        return rejected.contains(member.value.der)
            || !certificates(named: member.parsed.subjectHash).contains { $0.value.keyHash == member.value.keyHash }
    }

    func certificates(named subject: NameHash) -> [PathMember] {
        guard let filed = encodings[subject] else { return [] }
        return parsed.withLock { parsed in
            let members: [PathMember] = parsed[subject] ?? filed.compactMap { try? PathMember(der: $0) }
            parsed[subject] = members
            return members
        }
    }
}
