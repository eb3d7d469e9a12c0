import FoundationEssentials
import PinlatchSupport

/// One failure, as RFC 7469 §3 reports it and TrustKit extends it.
///
/// It is made from a refusal and a port alone, so nothing else of a request can get into it.
struct FailureReport: Sendable {
    /// The failures that a server's certificates can cause. The other refusals have no chain to show.
    private static let reportedCodes: Set<Refusal.Code> = [
        .pinMismatch, .pinsExpired, .untrustedChain, .hostMismatch, .expired, .weakKey, .weakSignature, .transparency,
        .revoked,
    ]

    let collectors: [URL]
    private let refusal: Refusal
    private let port: Int
    private let isEnforced: Bool
    private let date: Date
    private let entry: (domain: HostName, includesSubdomains: Bool)
    private let knownKeys: [SPKIHash]

    /// Nil if this kind of refusal is not reported, or the policy names no collector for it.
    init?(_ refusal: Refusal, port: Int, isEnforced: Bool, by rules: HostRules, at date: Date) {
        guard Self.reportedCodes.contains(refusal.code) else { return nil }
        let ownCollectors: [URL] = refusal.pinSet?.reportURLs ?? []
        collectors = ownCollectors.isEmpty ? rules.reporting?.urls ?? [] : ownCollectors
        guard !collectors.isEmpty else { return nil }

        self.refusal = refusal
        self.port = port
        self.isEnforced = isEnforced
        self.date = date
        let limit: Int = ReportLimits.knownPins
        if let pinSet = refusal.pinSet {
            entry = (pinSet.domain, pinSet.includesSubdomains)
            knownKeys = pinSet.pins.prefix(limit).map(\.keyHash)
        } else {
            entry = rules.reporting.map { ($0.domain, $0.includesSubdomains) } ?? (refusal.host, false)
            let pinned: [SPKIHash] = rules.pinSets.flatMap { $0.pins.prefix(limit).map(\.keyHash) }
            let anchored: [SPKIHash] = rules.anchors?.anchors.prefix(limit).map(\.certificate.keyHash) ?? []
            knownKeys = Array((pinned + anchored).prefix(limit))
        }
    }

    /// Equal for repeats of one failure. It goes by keys, since an interceptor may mint a certificate per connection.
    /// `Hasher` is seeded at random, so a server can't aim at a collision.
    var fingerprint: Int {
        var hasher = Hasher()
        hasher.combine([refusal.host, entry.domain])
        hasher.combine(port)
        hasher.combine(refusal.code)
        hasher.combine(isEnforced)
        hasher.combine(knownKeys)
        hasher.combine(refusal.presentedChain.map(\.keyHash))
        return hasher.finalize()
    }

    func json() throws -> Data {
        let encoder = JSONEncoder()
        encoder.outputFormatting = [.sortedKeys, .withoutEscapingSlashes]
        return try encoder.encode(self)
    }
}

extension FailureReport: Encodable {
    private enum Field: String, CodingKey {
        case date = "date-time"
        case host = "hostname"
        case port
        case domain = "noted-hostname"
        case includesSubdomains = "include-subdomains"
        case servedChain = "served-certificate-chain"
        case validatedChain = "validated-certificate-chain"
        case knownPins = "known-pins"
        case isEnforced = "enforce-pinning"
        case result = "validation-result"
        case code
    }

    /// TrustKit's numbers.
    private enum ValidationResult: Int, Encodable {
        case noPinMatched = 1
        case badChain = 2
    }

    func encode(to encoder: any Encoder) throws {
        var fields: KeyedEncodingContainer<Field> = encoder.container(keyedBy: Field.self)
        try fields.encode(date.timestamp, forKey: .date)
        try fields.encode(refusal.host.description, forKey: .host)
        try fields.encode(port, forKey: .port)
        try fields.encode(entry.domain.description, forKey: .domain)
        try fields.encode(entry.includesSubdomains, forKey: .includesSubdomains)
        try fields.encode(Self.texts(of: refusal.presentedChain), forKey: .servedChain)
        // TrustKit for iOS sends this chain alone, valid or not, so its collectors look for the leaf here.
        try fields.encode(
            Self.texts(of: refusal.validatedChain?.certificates ?? refusal.presentedChain), forKey: .validatedChain)
        try fields.encode(knownKeys.map { "pin-sha256=\"\($0.base64)\"" }, forKey: .knownPins)
        try fields.encode(isEnforced, forKey: .isEnforced)
        try fields.encode(refusal.pinSet == nil ? ValidationResult.badChain : .noPinMatched, forKey: .result)
        try fields.encode(refusal.code.rawValue, forKey: .code)
    }

    /// As many as fit, from the leaf up, in PEM with no final line end.
    private static func texts(of chain: [X509Certificate]) -> [String] {
        var room: Int = ReportLimits.chainBytes
        var texts: [String] = []
        for certificate in chain {
            let text: String = certificate.pem.trimmed
            room -= text.utf8.count
            guard room >= 0 else { break }
            texts.append(text)
        }
        return texts
    }
}
