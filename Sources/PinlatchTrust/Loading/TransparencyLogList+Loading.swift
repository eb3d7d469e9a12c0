import Foundation
import PinlatchOpenSSL
import PinlatchPolicy
import PinlatchSupport

extension TransparencyLogList {
    /// Reads a log list in the JSON format of version 3, with its `logs` and `tiled_logs`.
    ///
    /// - Throws: The first fault, with its line and its place in the list.
    public init(json: Data) throws(PolicyError) {
        try self.init(json: json, file: nil)
    }

    /// Reads a local file that holds a log list in the JSON format of version 3.
    ///
    /// - Throws: The first fault, with its line and its place in the list.
    public init(contentsOf url: URL) throws(PolicyError) {
        let json: Data
        do { json = try Data(readingFile: url) } catch {
            throw PolicyError(file: url.lastPathComponent, message: error.description)
        }
        try self.init(json: json, file: url.lastPathComponent)
    }

    private init(json: Data, file: String?) throws(PolicyError) {
        do { try self.init(json: json, digest: Self.digest) } catch {
            throw PolicyError(file: file, line: error.line, message: error.message)
        }
    }

    static func digest(_ key: Data) -> Data? { try? key.sha256() }
}
