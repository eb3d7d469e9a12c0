import PinlatchCurl
import PinlatchOpenSSL
import PinlatchSupport

/// Lets the ordinary gate judge a handshake and notes what happens, but admits no request and shows no identity.
final class ProbeGate: TransferGate, HandshakeJudge {
    struct Notes {
        /// Whether the way to the origin was open, past any proxy.
        var reachedOrigin: Bool = false
        var choice: ServerOffer?
        var sentChain: [X509Certificate] = []
        var acceptedChain: ValidatedChain?
        var askedForCertificate: Bool = false
        /// Whether the ordinary gate would have let a request out.
        var wasAdmitted: Bool = false
    }

    let ordinary: ConnectionGate
    let notes: Locked<Notes> = .init(Notes())
    /// Offered in place of what the rules allow. Such a handshake is broken off at the server's certificate.
    private let survey: HandshakeOffer?

    init(to destination: Destination, along route: Route, term: PolicyTerm, survey: HandshakeOffer?) {
        ordinary = ConnectionGate(to: destination, along: route, term: term)
        self.survey = survey
    }

    func judge(forProxy: Bool) -> (any HandshakeJudge)? {
        if forProxy { return ordinary.judge(forProxy: true) }
        notes.withLock { $0.reachedOrigin = true }
        return self
    }

    var offer: HandshakeOffer { survey ?? ordinary.offer }

    func accepts(_ server: ServerCredentials, on connection: ClientConnection) -> Bool {
        notes.withLock {
            $0.choice = ServerOffer(connection)
            $0.sentChain = server.chain.compactMap { try? X509Certificate($0) }
        }
        guard survey == nil, ordinary.accepts(server, on: connection) else { return false }
        // A server that demands a client certificate may end the handshake before `admits` is asked.
        let chain: ValidatedChain? = ordinary.admits(connection) ? ordinary.admitted?.chain : nil
        notes.withLock { $0.acceptedChain = chain }
        return true
    }

    func negotiationFailed(_ failure: NegotiationFailure) { ordinary.negotiationFailed(failure) }

    func answersCertificateRequest(on connection: ClientConnection) -> Bool {
        notes.withLock { $0.askedForCertificate = true }
        return true
    }

    func serverObjected(_ alert: String) {}

    func declinedRenegotiation() {}

    func objection() -> (any Error)? { nil }

    func settle() { ordinary.settle() }

    func admits(_ connection: ClientConnection?) -> Bool {
        let wouldAdmit: Bool = ordinary.admits(connection)
        notes.withLock { $0.wasAdmitted = wouldAdmit }
        return false
    }
}
