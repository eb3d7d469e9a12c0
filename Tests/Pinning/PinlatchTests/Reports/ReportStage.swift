import Foundation
import Pinlatch
import PinlatchTesting
import Testing

/// A report as a collector reads it.
struct CollectedReport: Decodable {
    enum CodingKeys: String, CodingKey, CaseIterable {
        case date = "date-time"
        case hostname, port, code
        case notedHostname = "noted-hostname"
        case includesSubdomains = "include-subdomains"
        case served = "served-certificate-chain"
        case validated = "validated-certificate-chain"
        case knownPins = "known-pins"
        case isEnforced = "enforce-pinning"
        case result = "validation-result"
    }

    let date, hostname, notedHostname, code: String
    let port, result: Int
    let includesSubdomains, isEnforced: Bool
    let served, validated, knownPins: [String]
}

extension TestServer {
    /// Its address as a collector.
    func reportURL(host: String = other, path: String = "/report") throws -> URL { try url(host: host, path: path) }

    /// What has come once the client's reports have drained.
    func reports(from client: PinnedClient) async throws -> [CollectedReport] {
        try #require(await client.waitForReports(timeLimit: .seconds(60)))
        return try requests.map { try JSONDecoder().decode(CollectedReport.self, from: $0.body) }
    }
}

extension TransportPolicy {
    /// Pins `api` to a key that no server has.
    static func failing(reportingTo urls: URL..., reportOnly: Bool = false) throws -> Self {
        try Self(domains: [api: DomainPolicy(pins: [.stranger()], isReportOnly: reportOnly, reportURLs: urls)])
    }
}
