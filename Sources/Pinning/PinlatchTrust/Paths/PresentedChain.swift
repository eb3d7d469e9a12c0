import FoundationEssentials
import PinlatchOpenSSL
import PinlatchSupport

/// What a server showed in its handshake. None of it is believed yet.
package struct PresentedChain: Sendable {
    static let countLimit: Int = 16

    /// Empty if a certificate was unreadable or there were too many.
    private let members: [PathMember]
    private let fault: String?
    let evidence: HandshakeEvidence
    /// OpenSSL's security level for the connection, or 0 for a chain that came another way.
    private(set) var securityLevel: Int = 0

    package init(_ certificates: [X509Certificate], evidence: HandshakeEvidence) {
        self.init(certificates, evidence) { (certificate) throws(OpenSSLError) in try PathMember(der: certificate.der) }
    }

    package init(_ server: ServerCredentials) {
        self.init(
            server.chain, HandshakeEvidence(sctList: server.sctList, ocspResponse: server.ocspResponse),
            reading: PathMember.init)
        securityLevel = server.securityLevel
    }

    private init<Item>(
        _ items: [Item], _ evidence: HandshakeEvidence, reading read: (Item) throws(OpenSSLError) -> PathMember
    ) {
        self.evidence = evidence
        guard items.count <= Self.countLimit else {
            members = []
            fault = "sent \(items.count) certificates, and the limit is \(Self.countLimit)"
            return
        }
        do {
            members = try items.map(read)
            fault = nil
        } catch {
            members = []
            fault = "sent a malformed certificate: \(error)"
        }
    }

    var certificates: [X509Certificate] { members.map(\.value) }

    func checkLimits(for host: HostName) throws(Refusal) -> SentCertificates {
        guard let leaf = members.first else { throw Self.refusal(of: host, for: fault ?? "sent no certificate") }
        guard members.map(\.value.der.count).reduce(0, +) <= ClientContext.chainByteLimit else {
            throw Self.oversizeRefusal(of: host)
        }
        var seen: Set<X509Certificate> = [leaf.value]
        return SentCertificates(leaf: leaf, others: members.filter { seen.insert($0.value).inserted })
    }

    package static func oversizeRefusal(of host: HostName) -> Refusal {
        refusal(of: host, for: "sent more certificates than the limit of \(ClientContext.chainByteLimit.byteSize)")
    }

    private static func refusal(of host: HostName, for fault: String) -> Refusal {
        Refusal(
            .untrustedChain, host: host, reason: "\(host) \(fault)",
            remedy: "The server should send its own certificate and the intermediates above it, and nothing else.")
    }
}

/// A presented chain that is within the limits, without its duplicates.
struct SentCertificates {
    let leaf: PathMember
    let others: [PathMember]
}

/// What a server sent beside its certificates. Certificate Transparency and `Stapling` need it; nothing else does.
public struct HandshakeEvidence: Hashable, Sendable {
    /// The body of the `signed_certificate_timestamp` extension (RFC 6962 §3.3).
    public var sctList: Data?
    /// The stapled OCSP response for the server's own certificate, in DER.
    public var ocspResponse: Data?

    /// Takes whichever of the two came.
    public init(sctList: Data? = nil, ocspResponse: Data? = nil) {
        self.sctList = sctList
        self.ocspResponse = ocspResponse
    }
}
