import FoundationEssentials
import Glibc

extension Data {
    /// Writes a file that only its owner can read. Anything at the path, even a dangling link, is an error.
    package func writeSecret(toNewFile path: String) throws(UnwritableFile) {
        let descriptor: Int32 = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0o600)
        guard descriptor >= 0 else {
            let code: Int32 = errno
            let reason: String? = code == EEXIST ? "it exists, and a key is never overwritten; choose a new name" : nil
            throw UnwritableFile(path: path, code: code, reason: reason)
        }
        defer { close(descriptor) }
        // The umask may have taken the owner's bits.
        let failure: Int32? =
            fchmod(descriptor, 0o600) != 0
            ? errno : write(toDescriptor: descriptor) ?? (fsync(descriptor) != 0 ? errno : nil)
        guard let failure else { return URL(filePath: path).syncFolder() }
        unlink(path)
        throw UnwritableFile(path: path, code: failure)
    }
}
