import Foundation
import PinlatchTestSupport
import Testing

/// Keeps the docs' code from going stale: each Swift block must also stand in a file in a folder Examples, where the
/// compiler sees it. Spacing, blank lines and imports don't count.
struct DocumentationTests {
    /// The first lines of blocks that belong in a manifest, or need another package.
    private static let foreign: [String?] = ["// Package.swift", "// NIOSSL"]

    @Test func everySwiftBlockIsCompiled() throws {
        let sources: [[String]] = try Self.files(in: Locations.package.appending(path: "Tests"), ending: "swift")
            .filter { $0.pathComponents.dropLast().last == "Examples" }.map { Self.code(in: try Self.lines(of: $0)) }
        var count: Int = 0
        for page in try Self.pages() {
            for block in Self.swiftBlocks(in: try Self.lines(of: page)) where !Self.foreign.contains(block.first) {
                count += 1
                let isCompiled: Bool = sources.contains { $0.contains(Self.code(in: block)) }
                #expect(isCompiled, "\(page.lastPathComponent): add to Examples/\n\(block.joined(separator: "\n"))")
            }
        }
        #expect(count > 0)
    }

    @Test func everyLinkToAFileResolves() throws {
        for page in try Self.pages() {
            for link in try String(contentsOf: page, encoding: .utf8).matches(of: #/\]\(([^):#\s]+)[)#]/#) {
                let target: URL = page.deletingLastPathComponent().appending(path: link.1)
                #expect(FileManager.default.fileExists(atPath: target.path), "\(page.lastPathComponent): \(link.1)")
            }
        }
    }

    @Test func everyLinkToAHeadingResolves() throws {
        for page in try Self.pages() {
            for link in try String(contentsOf: page, encoding: .utf8).matches(of: #/\]\(([^):#\s]*)#([^)]+)\)/#) {
                let target = link.1.isEmpty ? page : page.deletingLastPathComponent().appending(path: link.1)
                let anchors = try Self.lines(of: target).filter { $0.hasPrefix("#") }.map {
                    $0.drop { $0 == "#" }.dropFirst().lowercased().replacing(" ", with: "-")
                        .filter { $0.isLetter || $0.isNumber || $0 == "-" }
                }
                #expect(anchors.contains(String(link.2)), "\(page.lastPathComponent): \(link.0)")
            }
        }
    }

    private static func pages() throws -> [URL] {
        try ["README.md", "CONTRIBUTING.md", "SECURITY.md", "CHANGELOG.md"].map {
            Locations.package.appending(path: $0)
        }
            + files(in: Locations.package.appending(path: "docs"), ending: "md")
    }

    private static func files(in folder: URL, ending suffix: String) throws -> [URL] {
        try FileManager.default.subpathsOfDirectory(atPath: folder.path).map { folder.appending(path: $0) }
            .filter { $0.pathExtension == suffix }
    }

    private static func lines(of file: URL) throws -> [String] {
        try String(contentsOf: file, encoding: .utf8).split(whereSeparator: \.isNewline)
            .map { $0.split(whereSeparator: \.isWhitespace).joined(separator: " ") }
    }

    private static func swiftBlocks(in lines: [String]) -> [[String]] {
        lines.indices.filter { lines[$0].hasPrefix("```swift") }
            .map { Array(lines[($0 + 1)...].prefix { $0 != "```" }) }
    }

    private static func code(in lines: [String]) -> [String] {
        lines.filter { !$0.isEmpty && !$0.hasPrefix("import ") }
    }
}
