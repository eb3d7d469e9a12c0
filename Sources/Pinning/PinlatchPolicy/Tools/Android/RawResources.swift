import FoundationEssentials
import Glibc
import PinlatchSupport

/// An Android app's `res/raw`, where a resource is named by its file's name without the extension.
struct RawResources {
    private struct Fault: Error, CustomStringConvertible {
        let description: String
    }

    /// The first that has the resource is used.
    let folders: [URL]

    func certificates(named name: String) throws -> [X509Certificate] {
        let paths: [String] = try folders.map { try $0.localPath() }
        for folder in paths {
            let files: [String] = try contents(of: folder).filter {
                $0.prefix { $0 != "." } == name && Self.isRegularFile(folder + "/" + $0)
            }.sorted()
            guard let file = files.first else { continue }
            guard files.count == 1 else {
                throw Fault(description: "it could be \(files.joined(separator: " or ").printable); keep one of them")
            }
            return try X509Certificate.all(in: Data(readingFile: URL(filePath: folder + "/" + file)))
        }
        throw Fault(
            description: "there is no such file in \(paths.joined(separator: " or ").printable); "
                + "name the app's res/raw folder with --raw")
    }

    /// A folder that is absent is empty. One that can't be read is an error, lest the next folder answer for it.
    private func contents(of folder: String) throws -> [String] {
        guard access(folder, F_OK) == 0 else { return [] }
        do { return try FileManager.default.contentsOfDirectory(atPath: folder) } catch {
            throw UnreadableFile(path: folder, reason: "it is not a folder that can be listed")
        }
    }

    /// Opening a pipe would wait for ever.
    private static func isRegularFile(_ path: String) -> Bool {
        var status = stat()
        return stat(path, &status) == 0 && status.st_mode & S_IFMT == S_IFREG
    }
}
