import FoundationEssentials
import Glibc
import PinlatchSupport

extension TransportPolicy {
    /// Loads an XML or binary property list: an app's whole `Info.plist`, or a file that holds only a policy.
    ///
    /// The files that it names are read now, relative to its folder.
    ///
    /// - Parameters:
    ///   - url: A local file.
    ///   - now: The time from which pins that end soon are warned of.
    /// - Throws: Every mistake that could leave the policy weaker than its author meant. The others are in `warnings`.
    public init(contentsOf url: URL, at now: Date = Date()) throws(PolicyError) {
        try self.init(plist: Data(policyAt: url), file: url.lastPathComponent, access: .beside(url), at: now)
    }

    /// Loads an XML or binary property list from memory.
    ///
    /// - Parameters:
    ///   - plist: The contents of the file.
    ///   - folder: The folder that relative paths start from. Without one, a relative path is an error.
    ///   - now: The time from which pins that end soon are warned of.
    /// - Throws: Every mistake that could leave the policy weaker than its author meant. The others are in `warnings`.
    public init(plist: Data, relativeTo folder: URL? = nil, at now: Date = Date()) throws(PolicyError) {
        try self.init(plist: plist, file: nil, access: .local(in: folder), at: now)
    }
}

extension Data {
    package init(policyAt url: URL) throws(PolicyError) {
        do { try self.init(readingFile: url) } catch {
            throw PolicyError(file: url.lastPathComponent, message: error.description)
        }
    }
}

/// The only way from a policy to the disk.
package enum FileAccess {
    /// Relative paths start from the folder, and without one they are errors.
    case local(in: URL?)
    /// For an update, which may not reach into the machine that receives it.
    case inlineOnly
    /// Files in memory, by name, for the fuzzer.
    case given([String: Data])

    package static func beside(_ policy: URL) -> FileAccess {
        .local(in: policy.absoluteURL.deletingLastPathComponent())
    }

    func read(_ path: String) throws -> Data {
        if case .local(let folder) = self { return try Self.read(path, in: folder) }
        if case .given(let files) = self, let file = files[String(path.split(separator: "/").last ?? "")] {
            return file
        }
        throw UnreadableFile(path: path, reason: "an update names no local file; give it as <data>")
    }

    private static func read(_ path: String, in folder: URL?) throws -> Data {
        guard !path.utf8.contains(0) else { throw UnreadableFile(path: path, reason: "it is not a valid path") }
        var full: String = path
        if path.utf8.first != UInt8(ascii: "/") {
            // The working directory is no fallback: whoever starts the process would choose the certificates.
            guard let folder, folder.isFileURL else {
                throw UnreadableFile(path: path, reason: "the path is relative; pass a local folder as relativeTo")
            }
            full = folder.path + "/" + path
        }
        // Opening a pipe would wait for ever.
        var status = stat()
        if stat(full, &status) == 0, status.st_mode & S_IFMT != S_IFREG {
            throw UnreadableFile(path: full, reason: "it is not a regular file")
        }
        return try Data(readingFile: URL(filePath: full, directoryHint: .notDirectory))
    }
}
