import FoundationEssentials
import PinlatchSupport

/// Judges one app's attestations, assertions and receipts. It keeps no state and uses no network.
///
/// Challenges and counters are the caller's to keep. `DeviceVerifier` does that.
public struct AppAttestVerifier: Sendable {
    /// The team's ID and the bundle's, as in `ABCDE12345.com.example.app`.
    public let appID: String
    /// The one environment whose keys are taken.
    public let environment: AppAttestEnvironment
    /// The ways of distributing the app that are allowed, in attestations and assertions. Any, by default.
    public var validationCategories: AppAttestRule<ValidationCategory> = .any
    /// The app's versions that are allowed, in attestations and assertions. Any, by default.
    public var bundleVersions: AppAttestRule<String> = .any
    /// How far from now a receipt may have been made, an attestation's too. By default five minutes, as Apple asks.
    public var maximumReceiptAge: Duration = .seconds(300)

    let attestationRoot: AppleRoot
    let receiptRoot: AppleRoot
    private let appIDHash: Data

    /// A verifier for one app in one environment. Give `roots` only in tests.
    public init(appID: String, environment: AppAttestEnvironment, roots: AppAttestRoots = .apple)
        throws(AttestationSetupError)
    {
        appIDHash = try Self.hash(ofAppID: appID)
        self.appID = appID
        self.environment = environment
        attestationRoot = try AppleRoot(roots.attestationKey, step: .chain)
        receiptRoot = try AppleRoot(roots.receiptKey, step: .receipt)
    }

    /// A bundle's ID alone, or one with a stray space, would refuse every device and not say why.
    package static func hash(ofAppID appID: String) throws(AttestationSetupError) -> Data {
        let team: Substring = appID.prefix { $0 != "." }
        let bundle: Substring = appID.dropFirst(team.count + 1)
        guard team.count == 10, team.allSatisfy({ $0.isASCII && ($0.isUppercase || $0.isNumber) }), !bundle.isEmpty,
            bundle.allSatisfy({ $0.isASCII && ($0.isLetter || $0.isNumber || ".-_".contains($0)) })
        else {
            throw AttestationSetupError(
                "\"\(appID)\" is not an app ID; write the team's ID and the bundle's, as in ABCDE12345.com.example.app")
        }
        do { return try Data(appID.utf8).sha256() } catch { throw AttestationSetupError("\(error)") }
    }

    func checkApp(of data: AuthenticatorData) throws(AttestationFailure) {
        guard data.appIDHash == appIDHash else {
            throw AttestationFailure(.appID, "the key is not of the app \(appID); check the team's ID and the bundle's")
        }
    }

    func checkBuild(of data: AuthenticatorData) throws(AttestationFailure) {
        try validationCategories.check(data.validationCategory, named: "validation category", step: .validationCategory)
        try bundleVersions.check(data.bundleVersion, named: "bundle version", step: .bundleVersion)
    }
}

/// Apple keeps the keys, receipts and bits of development builds apart from those of distributed apps.
public struct AppAttestEnvironment: Hashable, Sendable, CustomStringConvertible {
    /// `development` or `production`.
    public let description: String

    /// Builds from Xcode, unless their entitlement says otherwise.
    public static let development: Self = .init(description: "development")
    /// Apps from the App Store, TestFlight or an enterprise programme.
    public static let production: Self = .init(description: "production")
}
