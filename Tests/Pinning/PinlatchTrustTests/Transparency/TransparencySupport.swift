import Foundation
import PinlatchOpenSSL
import PinlatchTrust
import Testing

extension TransportPolicy {
    static func requiringTransparency(
        of host: String = api, by list: TransparencyLogList, whenStale: StaleLogList = .enforce
    ) throws -> TransportPolicy {
        try TransportPolicy(
            domains: [host: DomainPolicy(requiresCertificateTransparency: true)],
            certificateTransparency: CertificateTransparency(logList: list, whenStale: whenStale))
    }
}

extension TransparencyAudit {
    init(
        _ leaf: X509Certificate, issuer: X509Certificate, sctList: Data? = nil, logs: TransparencyLogList, at now: Date
    ) throws {
        try self.init(
            of: leaf, parsed: ParsedCertificate(der: leaf.der), issuer: ParsedCertificate(der: issuer.der),
            evidence: HandshakeEvidence(sctList: sctList), logs: logs, at: now)
    }

    var standings: [TimestampFinding.Standing] { findings.map(\.standing) }
}

extension TransparencyLogList {
    /// The list with other facts about one log.
    func changing(
        _ id: Data, operatorName: String? = nil, state: (TransparencyLog.State?, since: Date?)? = nil,
        previous: [TransparencyLog.PreviousOperator] = []
    ) throws -> TransparencyLogList {
        let old: TransparencyLog = try #require(log(id: id))
        let (newState, since): (TransparencyLog.State?, Date?) = state ?? (old.state, old.stateSince)
        let new = TransparencyLog(
            id: id, key: old.key, name: old.name, operatorName: operatorName ?? old.operatorName, state: newState,
            stateSince: since, previousOperators: previous)
        return TransparencyLogList(timestamp: timestamp, logs: [new] + logs.filter { $0.id != id })
    }
}

extension Data {
    /// A `SignedCertificateTimestampList`.
    init(listing timestamps: [Data]) {
        func vector(_ bytes: Data) -> Data { Data([UInt8(bytes.count >> 8), UInt8(bytes.count & 0xFF)]) + bytes }
        self = vector(Data(timestamps.flatMap(vector)))
    }

    func flippingBit(at offset: Int) -> Data {
        var changed = Data(self)
        changed[offset] ^= 1
        return changed
    }
}

func expectTransparencyRefusal(
    _ refusal: Refusal?, saying phrases: String..., sourceLocation: SourceLocation = #_sourceLocation
) {
    #expect(refusal?.code == .transparency, sourceLocation: sourceLocation)
    let text: String = refusal?.description ?? "accepted"
    for phrase in phrases { #expect(text.contains(phrase), sourceLocation: sourceLocation) }
}
