/// How an app was signed and distributed, as its device reports from OS 27 on.
public struct ValidationCategory: RawRepresentable, Hashable, Sendable, CustomStringConvertible {
    /// Apple's number for it.
    public let rawValue: UInt32

    /// The category with this number.
    public init(rawValue: UInt32) { self.rawValue = rawValue }

    /// A part of the operating system.
    public static let operatingSystem: Self = .init(rawValue: 1)
    /// Distributed by TestFlight.
    public static let testFlight: Self = .init(rawValue: 2)
    /// Signed with a development identity, which any member of the team may have.
    public static let development: Self = .init(rawValue: 3)
    /// Distributed by the App Store.
    public static let appStore: Self = .init(rawValue: 4)
    /// Distributed in an enterprise, or ad hoc.
    public static let enterprise: Self = .init(rawValue: 5)
    /// Signed with a Developer ID.
    public static let developerID: Self = .init(rawValue: 6)

    /// The number, and its meaning if that is known.
    public var description: String { "\(rawValue)" + (Self.names[self].map { " (\($0))" } ?? "") }

    private static let names: [Self: String] = [
        .operatingSystem: "operating system", .testFlight: "TestFlight", .development: "development",
        .appStore: "App Store", .enterprise: "enterprise or ad hoc", .developerID: "Developer ID",
    ]
}
