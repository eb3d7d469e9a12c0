import Foundation

/// A private folder that is removed with its owner.
package final class ScratchFolder: Sendable {
    package let url: URL = FileManager.default.temporaryDirectory.appending(path: "pinlatch-\(UUID().uuidString)")

    package init() throws {
        try FileManager.default.createDirectory(
            at: url, withIntermediateDirectories: true, attributes: [.posixPermissions: 0o700])
    }

    deinit { try? FileManager.default.removeItem(at: url) }

    @discardableResult
    package func write(_ name: String, _ contents: Data) throws -> URL {
        let file: URL = url.appending(path: name)
        try FileManager.default.createDirectory(at: file.deletingLastPathComponent(), withIntermediateDirectories: true)
        try contents.write(to: file)
        return file
    }

    @discardableResult
    package func write(_ name: String, _ text: String) throws -> URL {
        try write(name, Data(text.utf8))
    }
}
