import Foundation
import FoundationNetworking
import Pinlatch
import PinlatchSupport

extension URLError {
    private static let codes: [NetworkError.Code: Code] = [
        .hostNotFound: .cannotFindHost, .cannotConnect: .cannotConnectToHost, .proxy: .cannotConnectToHost,
        .tls: .secureConnectionFailed, .timedOut: .timedOut, .connectionLost: .networkConnectionLost,
        .badResponse: .badServerResponse, .headersTooLarge: .badServerResponse,
        .bodyTooLarge: .dataLengthExceedsMaximum, .tooManyRedirects: .httpTooManyRedirects,
        .badRedirect: .redirectToNonExistentLocation, .unavailable: .resourceUnavailable,
        .clientCertificateRequired: .clientCertificateRequired, .clientCertificateRejected: .clientCertificateRejected,
    ]

    /// There is no `failingURL`, since a path or a query may hold a secret and errors get logged.
    init(_ code: Code, _ reason: String, underlying: (any Error)? = nil) {
        var details: [String: Any] = [NSLocalizedDescriptionKey: reason]
        details[NSUnderlyingErrorKey] = underlying
        self.init(code, userInfo: details)
    }

    /// Nil if the file can be read.
    init?(uploading file: URL) {
        guard file.isFileURL else {
            self.init(.unsupportedURL, "the file to upload needs a file URL; use URL(filePath:)")
            return
        }
        let cause: Int32 = access(file.path, R_OK) != 0 ? errno : stat.of(file.path)?.isA(S_IFDIR) == true ? EISDIR : 0
        guard cause != 0 else { return nil }
        let codes: [Int32: Code] = [
            ENOENT: .fileDoesNotExist, EISDIR: .fileIsDirectory, EACCES: .noPermissionsToReadFile,
        ]
        self.init(
            codes[cause] ?? .cannotOpenFile, UnreadableFile(path: file.path, reason: String(errno: cause)).description)
    }

    /// What URLSession would throw in an error's place. Refusals, malformed requests and the app's own errors stay.
    static func translating(_ error: any Error) -> any Error {
        switch error {
        case let error as NetworkError: URLError(codes[error.code] ?? .unknown, error.description, underlying: error)
        case let error as DownloadError: URLError(.cannotWriteToFile, error.description, underlying: error)
        case is CancellationError: URLError(.cancelled, "cancelled")
        default: error
        }
    }
}
