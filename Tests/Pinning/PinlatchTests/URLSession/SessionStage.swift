import PinlatchOpenSSL
import PinlatchSupport
import PinlatchTestOpenSSL
import PinlatchTestSupport
import PinlatchTesting
import PinlatchURLSession
import Testing

/// Enforcement lasts for a process, so each test runs in one of its own. Unlike an exit test, this shows what failed.
struct OwnProcess: SuiteTrait, TestTrait, TestScoping {
    let isRecursive = true

    func scopeProvider(for test: Test, testCase: Test.Case?) -> Self? { testCase == nil ? nil : self }

    func provideScope(for test: Test, testCase: Test.Case?, performing body: @Sendable () async throws -> Void)
        async throws
    {
        guard ProcessInfo.processInfo.environment["PINLATCH_OWN_PROCESS"] == nil else { return try await body() }
        let outcome = try await Program.at(URL(filePath: "/proc/self/exe").resolvingSymlinksInPath()).run(
            [
                "--testing-library", "swift-testing", "--filter",
                test.id.nameComponents.joined(separator: "/").replacing("()", with: "\\("),
            ],
            // Foundation's URLSession leaks a few strings.
            environment: ["PINLATCH_OWN_PROCESS": "1", "LSAN_OPTIONS": "detect_leaks=0"], timeLimit: .seconds(3600))
        let report = outcome.output + outcome.errors
        #expect(outcome.status == 0 && report.contains("Test run with 1 test"), "\(report)")
    }
}

extension Stage {
    @discardableResult
    func enforce(
        _ policy: TransportPolicy = TransportPolicy(), trusting: [X509Certificate] = [],
        configure: (inout ClientConfiguration) -> Void = { _ in }
    ) throws -> Enforcement {
        try URLSession.enforce(following: client(policy, trusting: trusting, configure: configure))
    }

    /// Lets a URLSession with no policy reach the stage's servers, as 127.0.0.1.
    func trustWithoutAPolicy() throws {
        setenv("no_proxy", "*", 1)
        try ProcessTrust.add(ParsedCertificate(der: root.certificate.der))
    }
}

func secretRequest(to url: URL) -> URLRequest {
    var request = URLRequest(url: url)
    request.httpMethod = "POST"
    request.setValue("Bearer s3cret", forHTTPHeaderField: "Authorization")
    request.httpBody = Data("s3cret".utf8)
    return request
}

@discardableResult
func expectSessionRefusal(
    _ code: Refusal.Code, at place: SourceLocation = #_sourceLocation, of request: () async throws -> some Any
) async throws -> Refusal {
    let error = try await #require(throws: URLError.self, sourceLocation: place) { try await request() }
    let refusal = try #require(Refusal(error), "\(error)", sourceLocation: place)
    #expect(refusal.code == code, "\(refusal)", sourceLocation: place)
    #expect(error.localizedDescription.hasPrefix("refused (\(code)): "), sourceLocation: place)
    return refusal
}

extension URLSession {
    func status(of url: URL) async throws -> Int? { try await (data(from: url).1 as? HTTPURLResponse)?.statusCode }

    func expectReaches(_ server: TestServer, as host: String = api, at place: SourceLocation = #_sourceLocation)
        async throws
    {
        let before = server.requests.count
        _ = try await data(for: secretRequest(to: server.url(host: host)))
        #expect(server.requests.dropFirst(before).map(\.text) == ["s3cret"], sourceLocation: place)
    }

    /// Asserts the code, and that the server received no byte of the request.
    @discardableResult
    func expectRefuses(
        _ server: TestServer, as host: String = api, _ code: Refusal.Code, at place: SourceLocation = #_sourceLocation
    ) async throws -> Refusal {
        let (before, requests) = (server.receivedByteCount, server.requests.count)
        let refusal = try await expectSessionRefusal(code, at: place) {
            try await data(for: secretRequest(to: server.url(host: host)))
        }
        if before == 0 { try await server.waitUntilIdle() }
        // libcurl may still send a WINDOW_UPDATE or a RST_STREAM, of 13 bytes, and acknowledge SETTINGS, in 9, on an
        // earlier HTTP/2 connection.
        let allowed = server.requests.last?.version == "HTTP/2" ? [0, 9, 13, 22, 26, 35].map { before + $0 } : [before]
        #expect(allowed.contains(server.receivedByteCount), sourceLocation: place)
        #expect(server.requests.count == requests, sourceLocation: place)
        return refusal
    }
}

/// Runs one task in the delegate form, and answers a challenge with a password.
final class Recorder: NSObject, URLSessionDataDelegate, URLSessionDownloadDelegate {
    let received = Locked(0)
    private let onChallenge: @Sendable () -> Void
    private let end = AsyncThrowingStream.makeStream(of: Void.self)

    init(onChallenge: @escaping @Sendable () -> Void = {}) { self.onChallenge = onChallenge }

    func run(_ makeTask: (URLSession) -> URLSessionTask) async throws {
        let session = URLSession(configuration: .ephemeral, delegate: self, delegateQueue: nil)
        defer { session.finishTasksAndInvalidate() }
        makeTask(session).resume()
        for try await _ in end.stream {}
    }

    func urlSession(_ session: URLSession, task: URLSessionTask, didCompleteWithError error: (any Error)?) {
        end.continuation.finish(throwing: error)
    }

    func urlSession(_ session: URLSession, dataTask: URLSessionDataTask, didReceive data: Data) {
        received.withLock { $0 += data.count }
    }

    func urlSession(_ session: URLSession, downloadTask: URLSessionDownloadTask, didFinishDownloadingTo file: URL) {
        try? FileManager.default.removeItem(at: file)
    }

    func urlSession(
        _ session: URLSession, task: URLSessionTask, didReceive challenge: URLAuthenticationChallenge,
        completionHandler: @escaping @Sendable (URLSession.AuthChallengeDisposition, URLCredential?) -> Void
    ) {
        onChallenge()
        completionHandler(.useCredential, URLCredential(user: "u", password: "s3cret", persistence: .none))
    }
}

func complete(_ makeTask: (@escaping @Sendable ((any Error)?) -> Void) -> URLSessionTask) async throws {
    let (stream, end) = AsyncThrowingStream.makeStream(of: Void.self)
    makeTask { end.finish(throwing: $0) }.resume()
    for try await _ in stream {}
}
