import FoundationEssentials
import Glibc
import PinlatchSupport

/// A download's file could not be written. A file that was already there is unchanged.
public struct DownloadError: LocalizedError, Hashable, CustomStringConvertible {
    /// The system's reason, such as `ENOSPC` for a full disk.
    public let code: POSIXErrorCode
    /// The file and the cause.
    public let description: String

    init(_ failure: UnwritableFile) {
        code = POSIXErrorCode(rawValue: failure.code) ?? .EIO
        description = failure.description
    }

    /// The same text as `description`.
    public var errorDescription: String? { description }
}
