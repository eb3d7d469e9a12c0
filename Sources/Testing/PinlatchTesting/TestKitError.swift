import FoundationEssentials

/// Something that the test kit was asked for and could not do.
public struct TestKitError: PinlatchError, Hashable {
    /// What went wrong.
    public let description: String

    package init(_ description: String) {
        self.description = description
    }

    /// Keeps the wrapper targets' error types, which users can't name, from reaching them.
    static func wrapping<Result>(_ body: () throws -> Result) throws(TestKitError) -> Result {
        do { return try body() } catch { throw TestKitError("\(error)") }
    }
}
