import FoundationEssentials
import Glibc
import PinlatchOpenSSL
import PinlatchSupport

/// One call of a download that goes on from an earlier one (RFC 9110 §13.1.5 and §14).
struct ResumingDownload {
    let client: PinnedClient
    let request: PinnedRequest
    let digest: ExpectedDigest?
    /// Throws unless the response is the whole file.
    let checkWhole: (StreamedResponse) async throws -> Void
    let queue: BlockingQueue = .init()

    func run(to path: String) async throws -> StreamedResponse {
        guard request.method == .get, request.headers["Range"] == nil, request.headers["If-Range"] == nil else {
            throw RequestError("a download that resumes is a GET, and writes its own Range and If-Range")
        }
        // With no hash to vouch for them, bytes that came under an earlier update are not believed.
        let asked: String = try digest?.hex ?? Self.hash("\(client.policy.serial) \(RequestTarget(request.url).text)")
        let part: PartialDownload = try await queue.runToEnd { try PartialDownload(of: path, request: asked) }
        do {
            let response: StreamedResponse = try await fill(part)
            try await queue.runToEnd {
                try part.finish()
                part.release(keeping: false)
            }
            return response
        } catch {
            let isTainted: Bool = (error as? Refusal)?.wasUnderWay == true
            try await queue.runToEnd { [digest] in
                part.release(keeping: !isTainted && (digest != nil || part.version?.validator != nil))
            }
            throw error
        }
    }

    /// It starts again at most once.
    private func fill(_ part: PartialDownload) async throws -> StreamedResponse {
        while let version = part.version, version.validator != nil || digest != nil {
            let start: Int64 = part.count
            let response: StreamedResponse = try await client.stream(request(from: start, of: version), in: .downloads)
            guard response.status == 206 || response.status == 416 else { return try await take(response, into: part) }
            guard let range = ContentRange(of: response), range.bytes.lowerBound == start,
                range.length == version.length ?? range.length, try isOf(version, response)
            else { break }
            try await append(response, to: part, anew: nil)
            guard part.count == range.bytes.upperBound else { break }
            if part.count < range.length { continue }
            guard try await matches(part) else { break }
            return response
        }
        part.forget()
        return try await take(client.stream(request, in: .downloads), into: part)
    }

    private func take(_ response: StreamedResponse, into part: PartialDownload) async throws -> StreamedResponse {
        try await checkWhole(response)
        try await append(response, to: part, anew: version(of: response))
        if let digest, try await !matches(part) {
            part.forget()
            throw digest.mismatch(in: response)
        }
        return response
    }

    private func append(_ response: StreamedResponse, to part: PartialDownload, anew: PartialDownload.Version?)
        async throws
    {
        try await queue.runToEnd { try part.begin(anew: anew) }
        for try await chunk in response.body { try await queue.runToEnd { try part.append(chunk) } }
    }

    private func matches(_ part: PartialDownload) async throws -> Bool {
        guard let digest else { return true }
        return try await queue.runToEnd(part.sha256).hex == digest.hex
    }

    private func request(from start: Int64, of version: PartialDownload.Version) -> PinnedRequest {
        var ranged: PinnedRequest = request
        ranged.headers["Range"] = "bytes=\(start)-"
        ranged.headers["If-Range"] = version.validator
        if let report = request.onProgress {
            ranged.onProgress = { report($0.resumed(from: start, of: version.length)) }
        }
        return ranged
    }

    /// Some servers heed `Range` and not `If-Range`, and a redirect may now lead to another file with the same tag.
    private func isOf(_ version: PartialDownload.Version, _ response: StreamedResponse) throws -> Bool {
        guard let validator = version.validator else { return true }
        let stated: String? = response.headers[validator.hasPrefix("\"") ? "ETag" : "Last-Modified"]
        return try stated ?? validator == validator && (digest != nil || place(of: response) == version.place)
    }

    private func version(of response: StreamedResponse) throws -> PartialDownload.Version {
        PartialDownload.Version(
            place: try place(of: response), validator: response.headers.strongValidator,
            length: response.headers["Content-Length"].flatMap { Int64($0) })
    }

    /// Without the query, in which a signed link differs each time.
    private func place(of response: StreamedResponse) throws -> String {
        try Self.hash(String(RequestTarget(response.url).text.prefix { $0 != "?" }))
    }

    /// A URL may hold a secret, so none is stored.
    private static func hash(_ text: String) throws -> String { try Data(text.utf8).sha256().hex }
}

/// `Content-Range`, for a part of a file of known length.
package struct ContentRange {
    let bytes: Range<Int64>
    let length: Int64

    package init?(of response: StreamedResponse) {
        guard response.status == 206, let text = response.headers["Content-Range"]?.lowercased(),
            text.hasPrefix("bytes ")
        else { return nil }
        let numbers: [Int64?] = text.dropFirst(6).split(omittingEmptySubsequences: false) { $0 == "-" || $0 == "/" }
            .map { Int64($0) }
        guard numbers.count == 3, let first = numbers[0], let last = numbers[1], let length = numbers[2], first <= last,
            last < length
        else { return nil }
        bytes = first..<last + 1
        self.length = length
    }

    /// Throws if a response is a part that would take the place of a file, which may be the rest.
    package static func checkReplacing(_ path: String, with response: StreamedResponse, mend: String)
        throws(RequestError)
    {
        guard response.status == 206, ContentRange(of: response).map({ $0.bytes == 0..<$0.length }) != true,
            stat.of(path).map({ $0.isA(S_IFREG) && $0.st_size > 0 }) == true
        else { return }
        throw RequestError("a range would replace \(path.printable) with a part; name a new file, or \(mend)")
    }
}

extension HeaderFields {
    /// What `If-Range` may hold. A date counts only if the file had been still for a second (RFC 9110 §8.8.2.2).
    fileprivate var strongValidator: String? {
        let validator: String?
        if let tag = self["ETag"] {
            validator = tag.hasPrefix("\"") ? tag : nil
        } else {
            let dates: [Date] = ["Last-Modified", "Date"].compactMap {
                self[$0].flatMap { Date(httpDate: $0, now: Date()) }
            }
            validator = dates.count == 2 && dates[0] < dates[1] ? self["Last-Modified"] : nil
        }
        return validator?.utf8.allSatisfy { (0x20..<0x7F).contains($0) } == true ? validator : nil
    }
}
