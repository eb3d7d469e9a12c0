import FoundationEssentials
import Glibc
import PinlatchDeviceKeys
import PinlatchDeviceOpenSSL
import PinlatchSupport

/// Reads a key file that no other user could have read or chosen.
enum KeyFile {
    static func read(_ file: URL?) async throws -> SecretBytes? {
        guard let file else { return nil }
        return try await BlockingQueue().run {
            // One descriptor, so that the file that is checked is the one that is read.
            let path: String = try file.localPath()
            let descriptor: Int32 = open(path, O_RDONLY | O_CLOEXEC)
            guard descriptor >= 0 else { throw UnreadableFile(path: path, reason: String(errno: errno)) }
            defer { close(descriptor) }
            var status = stat()
            guard fstat(descriptor, &status) == 0 else {
                throw UnreadableFile(path: path, reason: String(errno: errno))
            }
            let contents = SecretBytes(
                try WipedBytes.reading(descriptor: descriptor, named: path, limit: 1 << 20))
            try check(status, of: path)
            guard contents.count >= 32 else {
                throw KeychainError(
                    .badArgument,
                    "the key file has \(contents.count) bytes; give at least 32 random ones, as from `openssl rand 32`")
            }
            return contents
        }
    }

    private static func check(_ status: stat, of path: String) throws(KeychainError) {
        guard status.st_uid == geteuid() || status.st_uid == 0 else {
            throw KeychainError(
                .exposed, "the key file \(path) belongs to user \(status.st_uid); `chown` it to this user or to root")
        }
        // systemd grants a credential to a service by an ACL, whose mask shows as the group's bits.
        let isCredential: Bool = status.st_uid == 0 && status.st_gid == 0 && status.st_mode & 0o777 == 0o440
        guard status.st_mode & 0o077 == 0 || isCredential else {
            throw KeychainError(.exposed, "other users may use the key file \(path); run `chmod 600` on it")
        }
    }
}
