import FoundationEssentials
import PinlatchOpenSSL

/// What a probe found.
public struct ProbeReport: Sendable {
    /// What the policy asks of the host.
    public let rules: HostRules
    /// Why the policy refuses the server, if it does.
    public let refusal: Refusal?
    /// Why the policy's own handshake failed, if it did though the server answers others.
    public let failure: NetworkError?
    /// The versions that the server took with a suite that Pinlatch has, newest first.
    public internal(set) var offers: [ServerOffer] = []
    /// The versions of which nothing is known, as when the attempt timed out.
    public internal(set) var unansweredVersions: [TLSProtocolVersion] = []
    /// The certificates that the server sent. They are not verified, so take no pin from them.
    public internal(set) var sentChain: [X509Certificate] = []
    /// The path that was validated, if one was. A pin or a later check may still have refused it.
    public internal(set) var validatedChain: ValidatedChain?
    /// Whether the server asked for a client certificate. None was sent.
    public internal(set) var asksForClientCertificate: Bool = false
    /// The narrowest entry of `NSExceptionDomains` for this host with which a connection was accepted. It is nil if
    /// none is needed or none helps, and keeps whatever else the host's present exception sets.
    public internal(set) var exception: DomainException?
    /// The refusal that came next once an exception had got past the first.
    public internal(set) var furtherRefusal: Refusal?
    /// Risks that don't change the verdict, such as the lack of a backup pin.
    public internal(set) var warnings: [String] = []

    /// The host.
    public var host: HostName { rules.host }
    /// Whether the policy takes the server as it is.
    public var isAccepted: Bool { refusal == nil && failure == nil }

    mutating func take(_ attempt: ProbeRoute.Attempt) {
        if !attempt.notes.sentChain.isEmpty { sentChain = attempt.notes.sentChain }
        validatedChain = attempt.validatedChain
        asksForClientCertificate = attempt.notes.askedForCertificate
    }

    mutating func addWarnings(isSecure: Bool, at now: Date) {
        if !isSecure, rules.isPinned { warnings.append("\(host) is pinned, and http goes around its pins; use https") }
        if !isSecure, !rules.isPinned, rules.isProtected {
            warnings.append("\(host) has rules for its certificates, and http goes around them; use https")
        }
        if asksForClientCertificate, rules.clientIdentity == nil {
            warnings.append("the server asks for a client certificate, and ClientIdentities has none for \(host)")
        }
        guard let validatedChain else { return }
        let live = Set<SPKIHash>((validatedChain.certificates + sentChain).map(\.keyHash))
        for pinSet in rules.pinSets where pinSet.applies(at: now) {
            let lasting: [Pin] = pinSet.pins.filter { now < $0.window.notAfter ?? .distantFuture }
            guard !lasting.isEmpty, lasting.allSatisfy({ live.contains($0.keyHash) }) else { continue }
            warnings.append(
                "no pin of \(pinSet.source) lies outside the live chain, so there is no backup; "
                    + "add the pin of a spare key (pinlatch pin --new-key FILE)")
        }
    }
}

/// What a server chose when it was offered one version of TLS.
public struct ServerOffer: Hashable, Sendable {
    /// The version.
    public let version: TLSProtocolVersion
    /// The suite's IANA name.
    public let cipherSuite: String
    /// Whether the server chose HTTP/2 by ALPN.
    public let speaksHTTP2: Bool

    /// False if the server took nothing but RSA key exchange.
    public var isForwardSecret: Bool { !cipherSuite.hasPrefix("TLS_RSA_") }

    init(_ connection: ClientConnection) {
        version = TLSProtocolVersion(wireValue: connection.version)
        cipherSuite = connection.chosenSuite
        speaksHTTP2 = connection.isHTTP2
    }
}
