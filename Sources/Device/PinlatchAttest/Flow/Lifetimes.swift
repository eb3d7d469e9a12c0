import FoundationEssentials

/// A configuration's times, checked and in seconds.
struct Lifetimes: Sendable {
    let challengeLifetime: TimeInterval
    private let maximumAge: TimeInterval
    private let clockSkew: TimeInterval

    init(_ configuration: VerifierConfiguration) throws(AttestationSetupError) {
        challengeLifetime = try Self.seconds(configuration.challengeLifetime, "challengeLifetime")
        maximumAge = try Self.seconds(configuration.maximumAge, "maximumAge")
        clockSkew = try Self.seconds(configuration.clockSkew, "clockSkew")
    }

    func checkAge(created: Date, expires: Date? = nil, at now: Date) throws(AttestationFailure) {
        let age: TimeInterval = now.timeIntervalSince(created)
        guard age <= maximumAge else {
            throw AttestationFailure(
                .age,
                "the signature is \(Self.text(age)) old, and the limit is \(Self.text(maximumAge)); "
                    + "sign anew, and check the device's clock")
        }
        guard -age <= clockSkew else {
            throw AttestationFailure(.age, "the signature is dated \(Self.text(-age)) ahead; check the device's clock")
        }
        if let expires, now > expires { throw AttestationFailure(.age, "the signature has expired; sign anew") }
    }

    /// A nonce outlives its signature by the skew, so that a server whose clock is ahead can't prune it for the others.
    func nonceExpiry(created: Date) -> Date { created + maximumAge + clockSkew }

    private static func seconds(_ duration: Duration, _ name: String) throws(AttestationSetupError) -> TimeInterval {
        guard (.seconds(1) ... .seconds(86_400)).contains(duration) else {
            throw AttestationSetupError("`\(name)` is \(duration); give from a second to a day")
        }
        return duration / .seconds(1)
    }

    private static func text(_ seconds: TimeInterval) -> String { "\(Int64(exactly: seconds.rounded(.up)) ?? .max) s" }
}
