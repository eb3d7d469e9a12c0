import Foundation
import PinlatchOpenSSL
import PinlatchTestSupport
import PinlatchTrust
import Testing

/// A public site's chain, with what an independent program recorded about it.
struct RealChain: Decodable, CustomTestStringConvertible {
    struct Timestamp: Decodable {
        let logId: Data
        let timestampMs: UInt64
        let extensionsHex: String
        let leafIndex: UInt64?
        let status: String
        let log: String?
        let `operator`: String?
        let state: String?
    }

    let id: String
    let host: String
    let validationTime: Date
    let chainFile: String
    let rootFile: String
    let logList: String
    let spkiSha256: [String]
    let sctsRequired: Int
    let verifiedScts: Int
    let distinctOperators: Int
    let chromePolicyMet: Bool
    let scts: [Timestamp]

    var testDescription: String { id }

    static let folder: URL = Locations.corpora.appending(path: "real-chains")

    static func decode<Value: Decodable>(_ file: String) throws -> Value {
        let decoder = JSONDecoder()
        decoder.keyDecodingStrategy = .convertFromSnakeCase
        decoder.dateDecodingStrategy = .iso8601
        return try decoder.decode(Value.self, from: Data(contentsOf: folder.appending(path: file)))
    }

    static func all() throws -> [RealChain] { try decode("cases.json") }
    static func named(_ id: String) throws -> RealChain { try #require(all().first { $0.id == id }) }

    func logs() throws -> TransparencyLogList {
        try TransparencyLogList(contentsOf: Self.folder.appending(path: logList))
    }

    func certificates() throws -> [X509Certificate] {
        try X509Certificate.all(contentsOf: Self.folder.appending(path: chainFile))
    }

    func evaluator(_ policy: TransportPolicy = TransportPolicy()) throws -> TrustEvaluator {
        TrustEvaluator(policy: policy, roots: try TrustRoots(contentsOf: Self.folder.appending(path: rootFile)))
    }

    func path() throws -> [X509Certificate] {
        try evaluator().evaluate(certificates(), for: HostName(host), at: validationTime).chain.certificates
    }

    /// The refusal when CT is required, or nil if the chain passes.
    func refusal(by list: TransparencyLogList? = nil, at now: Date? = nil) throws -> Refusal? {
        try evaluator(.requiringTransparency(of: host, by: list ?? logs()))
            .refusal(of: certificates(), for: host, at: now ?? validationTime)
    }

    /// Judges the SCTs alone, since an altered certificate or issuer would be refused before CT is reached.
    func audit(leaf: X509Certificate? = nil, issuer: X509Certificate? = nil) throws -> TransparencyAudit {
        let path: [X509Certificate] = try path()
        return try TransparencyAudit(leaf ?? path[0], issuer: issuer ?? path[1], logs: logs(), at: validationTime)
    }
}
