/// An assertion that has been verified.
public struct AppAttestAssertion: Hashable, Sendable {
    /// Store it only if it is still above the stored one, in one atomic step, and refuse the assertion if not: two
    /// copies could otherwise both pass.
    public let counter: UInt32
    /// How the app was distributed. Nil before OS 27.
    public let validationCategory: ValidationCategory?
    /// The app's bundle version. Nil before OS 27, and a Mac may leave it out.
    public let bundleVersion: String?
}
