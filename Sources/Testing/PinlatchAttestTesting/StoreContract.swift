import FoundationEssentials
import PinlatchSupport

/// One rule that every `AttestationStore` must keep, as a check for any test framework.
public struct StoreContract: Sendable, CustomStringConvertible {
    /// A store broke the rule.
    public struct Violation: PinlatchError, Hashable {
        /// The rule, and what the store did.
        public let description: String
    }

    /// The rule, in a line.
    public let description: String
    private let body: @Sendable (Trial) async throws -> Void

    /// Every rule. Give each an empty store.
    public static let all: [Self] = spending + keys + devices

    init(_ description: String, _ body: @escaping @Sendable (Trial) async throws -> Void) {
        self.description = description
        self.body = body
    }

    /// Throws a `Violation`, or what the store throws.
    public func check(_ store: any AttestationStore) async throws {
        try await body(Trial(store: store, rule: description))
    }

    /// A store under test, and values to try on it.
    struct Trial: Sendable {
        let store: any AttestationStore
        let rule: String
        let one: Data = .init([1])
        let two: Data = .init([1, 0])
        let time: Date = .init(timeIntervalSinceReferenceDate: 800_000_000.125)

        func require(_ holds: Bool, else fault: String) throws(Violation) {
            guard holds else { throw Violation(description: "\(rule): \(fault)") }
        }

        /// A new key, or the public key of another under a new name.
        func key(_ id: String, account: String = "ann", device: String? = nil, sharing other: EnrolledKey? = nil)
            async throws -> EnrolledKey
        {
            let fresh: DevicePublicKey = try await DeviceKey.generate(in: .software).publicKey
            return EnrolledKey(
                id: id, account: account, kind: .appAttest, publicKey: other?.publicKey ?? fresh, device: device,
                enrolledAt: time)
        }

        @discardableResult
        func bind(_ key: EnrolledKey) async throws -> EnrolledKey {
            try await require(store.bind(key), else: "a new key was refused")
            return key
        }
    }
}
