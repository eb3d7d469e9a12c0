import Foundation
import PinlatchTesting
import PinlatchTrust

let api: String = "api.example.com"

extension TestAuthority {
    /// The refusal of a chain when this authority is the only root, or nil if it passes.
    func refusal(
        of chain: [X509Certificate], for host: String = api, by rules: DomainPolicy? = nil, at now: Date = Date()
    ) throws -> Refusal? {
        let policy: TransportPolicy = try rules.map { try TransportPolicy(domains: [host: $0]) } ?? TransportPolicy()
        return try TrustEvaluator(policy: policy, roots: TrustRoots([certificate])).refusal(
            of: chain, for: host, at: now)
    }
}

extension TrustEvaluator {
    func refusal(of chain: [X509Certificate], for host: String = api, at now: Date = Date()) throws -> Refusal? {
        let name = try HostName(host)
        do { try evaluate(chain, for: name, at: now) } catch { return error }
        return nil
    }
}
