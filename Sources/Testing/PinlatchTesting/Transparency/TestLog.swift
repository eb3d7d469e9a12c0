import FoundationEssentials
import PinlatchSupport
import PinlatchTestOpenSSL

/// A Certificate Transparency log for tests. It signs SCTs, and keeps no tree.
///
///     let logs = [try TestLog(), try TestLog(), try TestLog()]
///     let identity = try authority.issue(for: "api.example.com", loggedIn: logs)
///     let list = try TestLogList(logs).list
public struct TestLog: Sendable {
    /// The key that it signs with. Replace it to get SCTs that name this log and don't verify.
    public var key: TestKey
    /// Its public key, as a SubjectPublicKeyInfo.
    public let publicKey: Data
    /// The hash of its public key, by which SCTs name it.
    public let id: Data
    /// Its description in a log list.
    public var name: String
    /// Who runs it.
    public var operatorName: String
    /// Who ran it before, and until when.
    public var previousOperators: [(name: String, until: Date)] = []
    /// Its state in a log list, or nil to give it none.
    public var state: TransparencyLog.State?
    /// When it entered that state.
    public var stateSince: Date
    /// When the certificates that it takes expire, or nil if at any time.
    public var temporalInterval: Range<Date>?
    /// Makes it a static-ct log, whose SCTs carry this index in an extension. It must fit in 40 bits.
    public var leafIndex: UInt64?

    private var signingTime: Date?
    private var alteration: @Sendable (inout Data) -> Void = { _ in }

    /// Makes a log. By default it has a new P-256 key and an operator of its own, and has been usable for years.
    public init(
        name: String? = nil, key: TestKey? = nil, operatorName: String? = nil, state: TransparencyLog.State? = .usable,
        stateSince: Date = Date(timeIntervalSince1970: 1_500_000_000), leafIndex: UInt64? = nil
    ) throws(TestKitError) {
        let key: TestKey = try .given(key)
        let label: Substring = UUID().uuidString.prefix(8)
        self.key = key
        publicKey = try TestKitError.wrapping { try key.material.subjectPublicKeyInfo() }
        id = key.hash.bytes
        self.name = name ?? "Pinlatch test log \(label)"
        self.operatorName = operatorName ?? "Pinlatch test operator \(label)"
        self.state = state
        self.stateSince = stateSince
        self.leafIndex = leafIndex
    }

    /// The same log, with its SCTs dated `time`. Otherwise they are dated an hour before they are made.
    public func signing(at time: Date) -> TestLog {
        var log: TestLog = self
        log.signingTime = time
        return log
    }

    /// The same log, with each SCT's bytes changed after it is signed.
    public func altering(_ change: @escaping @Sendable (inout Data) -> Void) -> TestLog {
        var log: TestLog = self
        log.alteration = change
        return log
    }

    /// One SCT for a finished certificate, as the TLS extension and staples carry them.
    public func sct(for certificate: X509Certificate, at time: Date? = nil) throws(TestKitError) -> Data {
        try sct(entry: Data([0, 0]) + certificate.der.vector(lengthWidth: 3), at: time)
    }

    /// Joins SCTs into a SignedCertificateTimestampList (RFC 6962 §3.3), as `TestIdentity.sctList` takes it.
    public static func sctList(_ scts: [Data]) throws(TestKitError) -> Data {
        var joined = Data()
        for sct in scts { joined += try sct.vector(lengthWidth: 2) }
        return try joined.vector(lengthWidth: 2)
    }

    func sct(forPrecertificate toBeSigned: Data, issuerKey: SPKIHash) throws(TestKitError) -> Data {
        try sct(entry: Data([0, 1]) + issuerKey.bytes + toBeSigned.vector(lengthWidth: 3), at: nil)
    }

    /// RFC 6962 §3.2. This shares no code with the verifier, so that one mistake can't hide in both.
    private func sct(entry: Data, at time: Date?) throws(TestKitError) -> Data {
        let date: Date = time ?? signingTime ?? Date(timeIntervalSinceNow: -3600)
        guard let milliseconds = UInt64(exactly: (date.timeIntervalSince1970 * 1000).rounded()) else {
            throw TestKitError("an SCT's time must be from 1970 on, and fit in 64 bits of milliseconds")
        }
        let timestamp = Data(bigEndian: milliseconds, width: 8)
        let extensions: Data = try extensions().vector(lengthWidth: 2)
        let signed = Data([Data([0, 0]), timestamp, entry, extensions].joined())
        let signature: Data = try TestKitError.wrapping {
            try key.material.issuedSignature(of: signed, digest: "SHA256", usesPSS: false)
        }
        // SHA-256, then RSA or ECDSA (RFC 5246 §7.4.1.4.1).
        let algorithm = Data([4, key.material.isRSA ? 1 : 3])
        let fields: [Data] = [Data([0]), id, timestamp, extensions, algorithm, try signature.vector(lengthWidth: 2)]
        var sct = Data(fields.joined())
        alteration(&sct)
        return sct
    }

    private func extensions() throws(TestKitError) -> Data {
        guard let leafIndex else { return Data() }
        guard leafIndex >> 40 == 0 else { throw TestKitError("the leaf index \(leafIndex) doesn't fit in 40 bits") }
        return try Data([0]) + Data(bigEndian: leafIndex, width: 5).vector(lengthWidth: 2)
    }
}
