import FoundationEssentials
import Glibc
import PinlatchOpenSSL
import PinlatchSupport

extension PinnedClient {
    /// Streams a response's body to a file, which is created or replaced only once the body is whole and on disk.
    ///
    /// If this throws, the file is as it was. An existing file keeps its permissions, and a symbolic link keeps pointing
    /// at it. The bytes are stored as the server sent them, with no limit on their number.
    ///
    /// - Parameters:
    ///   - request: What to ask for.
    ///   - file: The destination.
    ///   - statuses: The statuses whose body is the file.
    ///   - resuming: Whether what has come is kept beside the file when this throws, for a later call to go on from.
    ///   - sha256: The hash that the whole file must have, in hexadecimal.
    /// - Returns: The response, with `file` as its body.
    /// - Throws: `UnexpectedResponse` if the status is outside `statuses`, means "no body" or is an unasked 206, or if
    ///   the hash is another; `DownloadError` if the file can't be written, and whatever `stream` throws.
    @discardableResult
    public func download(
        _ request: PinnedRequest, to file: URL, accepting statuses: Range<Int> = 200..<300, resuming: Bool = false,
        sha256: String? = nil
    ) async throws -> ReceivedResponse<URL> {
        try await download(request, to: file, mode: nil, resuming: resuming, digest: sha256.map(ExpectedDigest.init)) {
            response in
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
            try ContentRange.checkReplacing(file.path, with: response, mend: "pass resuming: true in place of Range")
        }
    }

    /// Downloads what a GET of `url` returns.
    @discardableResult
    public func download(_ url: URL, to file: URL, resuming: Bool = false, sha256: String? = nil) async throws
        -> ReceivedResponse<URL>
    {
        try await download(PinnedRequest(url), to: file, resuming: resuming, sha256: sha256)
    }

    package func download(
        _ request: PinnedRequest, to file: URL, mode: mode_t?, resuming: Bool = false, digest: ExpectedDigest? = nil,
        check: @escaping (StreamedResponse) async throws -> Void
    ) async throws -> ReceivedResponse<URL> {
        guard file.isFileURL else { throw RequestError("a download needs a file URL; use URL(filePath:)") }
        let path: String = file.absoluteURL.path(percentEncoded: false)
        do {
            if resuming {
                let download = ResumingDownload(client: self, request: request, digest: digest, checkWhole: check)
                return try await download.run(to: path).map { _ in file }
            }
            let destination: AtomicFile = try await BlockingQueue().run { try AtomicFile(path, mode: mode) }
            let response: StreamedResponse = try await stream(request, in: .downloads)
            try await check(response)
            try await destination.replace { write in
                let running: RunningDigest? = digest == nil ? nil : try RunningDigest()
                for try await chunk in response.body {
                    try running?.add(chunk)
                    try await write(chunk)
                }
                if let digest, try running?.finish().hex != digest.hex { throw digest.mismatch(in: response) }
            }
            return response.map { _ in file }
        } catch let failure as UnwritableFile {
            throw DownloadError(failure)
        }
    }
}

/// The SHA-256 that a download must have.
package struct ExpectedDigest: Sendable {
    let hex: String

    /// It also takes a line of `sha256sum`, and the form `sha256:HEX`.
    init(_ text: String) throws(RequestError) {
        let word: Substring = text.lowercased().split(whereSeparator: \.isWhitespace).first ?? ""
        hex = String(word.trimmingPrefix("sha256:"))
        guard hex.utf8.count == 64, hex.allSatisfy(\.isHexDigit) else {
            throw RequestError("a SHA-256 is 64 hexadecimal digits, as sha256sum prints it")
        }
    }

    func mismatch(in response: StreamedResponse) -> UnexpectedResponse {
        UnexpectedResponse(.digest, in: response.map { _ in Data() }, "the file's SHA-256 is not \(hex)")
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

    /// Makes up an error, as a test may.
    public init(_ code: POSIXErrorCode, _ description: String) {
        self.code = code
        self.description = description
    }

    init(_ failure: UnwritableFile) {
        self.init(POSIXErrorCode(rawValue: failure.code) ?? .EIO, failure.description)
    }
}
