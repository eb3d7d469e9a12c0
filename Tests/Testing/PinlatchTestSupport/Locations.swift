import Foundation

/// Where the tests find files.
package enum Locations {
    /// The root of this package.
    package static let package: URL = .init(filePath: #filePath).deletingLastPathComponent()
        .deletingLastPathComponent().deletingLastPathComponent().deletingLastPathComponent()

    /// Where scripts/test puts the programs that it unpacks, and those of its Python environment.
    package static let tools: URL = package.appending(path: ".build/tools")
    package static let venv: URL = package.appending(path: ".build/venv/bin")

    /// The outside corpora, which are read in place.
    package static let corpora: URL =
        ProcessInfo.processInfo.environment["PINLATCH_CORPORA"].map { URL(filePath: $0) }
        ?? package.deletingLastPathComponent().appending(path: "shared/corpora")

    /// In CI nothing is skipped, so a test whose program or data is absent runs and fails.
    package static let isCI: Bool = ProcessInfo.processInfo.environment["CI"] != nil

    /// Whether to run the tests that read the corpora.
    package static let usesCorpora: Bool = isCI || FileManager.default.fileExists(atPath: corpora.path)
}
