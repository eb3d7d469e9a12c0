import FoundationEssentials
import Glibc
import PinlatchSupport

extension PinnedClient {
    /// Streams a response's body to a file, which is created or replaced only once the body is whole and on disk.
    ///
    /// If this throws, the file is as it was and nothing is left beside it. An existing file keeps its permissions, and
    /// a symbolic link keeps pointing at it. The bytes are stored as the server sent them, with no limit on their number.
    ///
    /// - Returns: The response, with `file` as its body.
    /// - Throws: `UnexpectedResponse` if the status is outside `statuses`, means "no body", or is an unasked 206;
    ///   `DownloadError` if the file can't be written, and whatever `stream` throws.
    @discardableResult
    public func download(_ request: PinnedRequest, to file: URL, accepting statuses: Range<Int> = 200..<300)
        async throws -> ReceivedResponse<URL>
    {
        try await download(request, to: file, mode: nil) { response in
            guard statuses.contains(response.status) else {
                throw UnexpectedResponse(
                    status: response, expected: statuses, serverText: try await response.body.excerpt())
            }
            guard response.status != 204, response.status != 205, request.method != .head else {
                throw UnexpectedResponse(
                    .status, host: try RequestTarget(response.url).origin.host, status: response.status,
                    "this response has no body by definition; expected the file")
            }
            guard response.status != 206 || request.headers["Range"] != nil else {
                throw UnexpectedResponse(
                    .status, host: try RequestTarget(response.url).origin.host, status: response.status,
                    "the status is 206, a part of the file; expected all of it")
            }
        }
    }

    /// Downloads what a GET of `url` returns.
    @discardableResult
    public func download(_ url: URL, to file: URL) async throws -> ReceivedResponse<URL> {
        try await download(PinnedRequest(url), to: file)
    }

    package func download(
        _ request: PinnedRequest, to file: URL, mode: mode_t?, check: (StreamedResponse) async throws -> Void
    ) async throws -> ReceivedResponse<URL> {
        guard file.isFileURL else { throw RequestError("a download needs a file URL; use URL(filePath:)") }
        do {
            let destination: AtomicFile = try await BlockingQueue().run {
                try AtomicFile(file.absoluteURL.path(percentEncoded: false), mode: mode)
            }
            let response: StreamedResponse = try await stream(request, in: .downloads)
            try await check(response)
            try await destination.replace { write in
                for try await chunk in response.body { try await write(chunk) }
            }
            return response.map { _ in file }
        } catch let failure as UnwritableFile {
            throw DownloadError(failure)
        }
    }
}

extension ResponseBody {
    /// The start of an error page. The status is the news, so a page that breaks off is no further failure.
    func excerpt() async throws -> Data {
        var start = Data()
        do {
            for try await chunk in self {
                start += chunk
                if start.count >= UnexpectedResponse.serverBodyLimit { break }
            }
        } catch is NetworkError {}
        return start
    }
}

/// A download's file could not be written. A file that was already there is unchanged.
public struct DownloadError: PinlatchError, Hashable {
    /// The system's reason, such as `ENOSPC` for a full disk.
    public let code: POSIXErrorCode
    /// The file and the cause.
    public let description: String

    init(_ failure: UnwritableFile) {
        code = POSIXErrorCode(rawValue: failure.code) ?? .EIO
        description = failure.description
    }
}
