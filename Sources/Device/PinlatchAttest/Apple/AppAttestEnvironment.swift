/// Apple keeps the keys, receipts and bits of development builds apart from those of distributed apps.
public struct AppAttestEnvironment: Hashable, Sendable, CustomStringConvertible {
    /// `development` or `production`.
    public let description: String

    /// Builds from Xcode, unless their entitlement says otherwise.
    public static let development: Self = Self(description: "development")
    /// Apps from the App Store, TestFlight or an enterprise programme.
    public static let production: Self = Self(description: "production")
}
