import Foundation

extension URL {
    /// Makes a file's new name survive a power cut, where its folder can be opened.
    package func syncFolder() {
        let folder: Int32 = open(deletingLastPathComponent().path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
        guard folder >= 0 else { return }
        fsync(folder)
        close(folder)
    }
}
