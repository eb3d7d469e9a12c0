import FoundationEssentials
import PinlatchOpenSSL
import PinlatchSupport

/// A place where trusted certificates are looked up by name.
protocol IssuerSource: Sendable {
    func certificates(named subject: NameHash) -> [PathMember]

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
    let faults: [String]

    init(_ certificates: [Data], faults: [String] = []) {
        var encodings: [NameHash: [Data]] = [:]
        for der in certificates {
            if let subject = NameHash(subjectOf: der) { encodings[subject, default: []].append(der) }
        }
        self.encodings = encodings
        self.faults = faults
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
