import Foundation

extension URL {
    /// An empty name, as an unset variable gives, would be read as the working directory.
    package static func file(_ path: String) throws -> URL {
        guard !path.isEmpty else { throw CommandFailure("the file name is empty") }
        return URL(filePath: path)
    }
}
