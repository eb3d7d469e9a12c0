import PinlatchCurl
import PinlatchCurlHook
import PinlatchSupport

extension URLSession {
    /// Puts every URLSession in the process under a policy, until the process ends. Call it once, at the start.
    ///
    /// - Parameters:
    ///   - policy: The rules. With none, the default rules apply and nothing is pinned.
    ///   - configuration: Its roots, checks, events, clock, updates, proxy, address overrides and `allowsHTTP2` apply.
    ///     The rest, such as time limits, cookies and redirects, stays with each session.
    ///   - printsRefusals: Whether each kind of refusal of each host is written to standard error, once.
    /// - Throws: `EnforcementError`, and what making a `PinnedClient` throws. Nothing is enforced then.
    @discardableResult
    public static func enforce(
        _ policy: TransportPolicy = TransportPolicy(), configuration: ClientConfiguration = ClientConfiguration(),
        printsRefusals: Bool = true
    ) throws -> Enforcement {
        // A new client raises events, and their handler may use URLSession, so they wait for enforcement.
        let early = Locked<[TrustEvent]?>([])
        var patient: ClientConfiguration = configuration
        patient.onEvent = { event in if early.withLock({ $0?.append(event) }) == nil { configuration.onEvent(event) } }
        let enforcement = try Enforcement(printsRefusals: printsRefusals) {
            try PinnedClient(policy: policy, configuration: patient)
        }
        for event in early.withLock({ $0.take() }) ?? [] { configuration.onEvent(event) }
        return enforcement
    }

    /// Puts every URLSession in the process under whatever policy a client has, now and later, with that client's
    /// configuration. The client lives until the process ends.
    @discardableResult
    public static func enforce(following client: PinnedClient, printsRefusals: Bool = true) throws -> Enforcement {
        try Enforcement(printsRefusals: printsRefusals) { client }
    }
}

/// The policy over the process's URLSessions. It stays in force whether or not this is kept.
public struct Enforcement: Sendable {
    private static let isEnforced: Locked<Bool> = .init(false)

    /// A client under the same policy and updates, for the app's own requests.
    public let client: PinnedClient

    fileprivate init(printsRefusals: Bool, makeClient: () throws -> PinnedClient) throws {
        // All under the lock, so that nobody is told `alreadyEnforced` before that is true.
        client = try Self.isEnforced.withLock { isEnforced in
            guard !isEnforced else {
                throw EnforcementError(
                    .alreadyEnforced,
                    "URLSession.enforce has been called before; call replacePolicy on what that call returned")
            }
            if let fault = CurlLibrary.fault { throw EnforcementError(.unavailable, fault) }
            let foundation: CurlHook.Sample = try HookProof.run()
            let client: PinnedClient = try makeClient()
            CurlHook.oversee(allLike: foundation) { TaskOverseer(for: client, printsRefusals: printsRefusals) }
            isEnforced = true
            return client
        }
    }

    /// The policy that is in force, which may be a signed update.
    public var policy: TransportPolicy { client.policy }

    /// Puts another policy in force, as `PinnedClient.replacePolicy` does.
    public func replacePolicy(_ policy: TransportPolicy) throws { try client.replacePolicy(policy) }

    /// Looks for a signed update now, as `PinnedClient.refreshPolicy` does.
    @discardableResult
    public func refreshPolicy() async throws -> UpdateOutcome { try await client.refreshPolicy() }
}

/// URLSession could not be put under a policy.
public struct EnforcementError: PinlatchError, Hashable {
    /// The kind of a failure. Later releases may add kinds.
    public struct Code: NamedCode {
        /// The code's name, such as `already-enforced`.
        public let rawValue: String

        /// The code with this name.
        public init(rawValue: String) {
            self.rawValue = rawValue
        }

        /// An earlier call's policy is in force, and stays so.
        public static let alreadyEnforced: Self = .init(rawValue: "already-enforced")
        /// This build or this machine gives Pinlatch no hold on URLSession.
        public static let unavailable: Self = .init(rawValue: "unavailable")
    }

    /// The kind of failure.
    public let code: Code
    /// The cause and the mend.
    public let reason: String

    init(_ code: Code, _ reason: String) {
        self.code = code
        self.reason = reason
    }

    /// The code and the reason.
    public var description: String { "can't enforce (\(code)): \(reason)" }
}
