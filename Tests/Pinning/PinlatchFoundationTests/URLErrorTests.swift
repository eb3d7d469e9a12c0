import Foundation
import PinlatchFoundation
import PinlatchTestSupport
import PinlatchTesting
import Testing

struct URLErrorTests {
    private static let cut: TestResponse = .raw(Data("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\npart".utf8))

    @Test(
        arguments: [
            (.hangUp, .networkConnectionLost), (cut, .networkConnectionLost),
            (.redirect(to: "/"), .httpTooManyRedirects),
            (.raw(Data("nonsense\r\n\r\n".utf8)), .badServerResponse),
            (.redirect(to: "mailto:a"), .redirectToNonExistentLocation),
        ] as [(TestResponse, URLError.Code)])
    func everyMethodReportsABadPeerAsAURLError(reply: TestResponse, code: URLError.Code) async throws {
        let site = try Site { _ in reply }
        await expectURLError(code) { try await site.client.data(from: site.url) }
        await expectURLError(code) { try await site.client.download(from: site.url) }
        await expectURLError(code) { try await site.client.bytes(from: site.url).0.contains(0) }
    }

    @Test func theCauseIsKeptAndTheQueryIsNot() async throws {
        let site = try Site(configure: { $0.maximumBodySize = 1 }, handler: { _ in .ok })
        let error: URLError = try await #require(throws: URLError.self) {
            try await site.client.data(from: site.server.url(host: Site.host, path: "/?s3cret"))
        }
        #expect(error.code == .dataLengthExceedsMaximum && !"\(error) \(error.userInfo)".contains("s3cret"))
        #expect((error.userInfo[NSUnderlyingErrorKey] as? NetworkError)?.code == .bodyTooLarge)
    }

    @Test func aRefusalStaysARefusal() async throws {
        let site = try Site()
        try site.client.replacePolicy(
            TransportPolicy(domains: [Site.host: DomainPolicy(pins: [Pin(key: TestKey().hash)])]))
        let calls: [() async throws -> Void] = [
            { _ = try await site.client.upload(for: site.request("POST"), from: Data([1])) },
            { _ = try await site.client.download(from: site.url) }, { _ = try await site.client.bytes(from: site.url) },
        ]
        for call in calls {
            let refusal: Refusal? = await #expect(throws: Refusal.self) { try await call() }
            #expect(refusal?.code == .pinMismatch)
        }
        #expect(site.server.receivedByteCount == 0)
        try site.client.replacePolicy(TransportPolicy())
        #expect(try await site.client.data(from: site.url).0 == Data("ok".utf8))
    }

    @Test func cancellingAndTimingOutHaveTheirCodes() async throws {
        let gate = try ReplyGate()
        let site = try Site { _ in .ok.held(by: gate) }
        var request: URLRequest = site.request()
        request.timeoutInterval = .infinity
        let task = Task<Data, any Error> { [request] in try await site.client.data(for: request).0 }
        _ = try await site.server.waitForRequests(1)
        task.cancel()
        await expectURLError(.cancelled) { try await task.value }
        request.timeoutInterval = 0.1
        await expectURLError(.timedOut) { try await site.client.data(for: request) }
    }

    @Test func whatCannotBeHonouredMakesNoConnection() async throws {
        let site = try Site(configure: { $0.keepsCookies = true }, handler: { _ in .ok })
        let folder = try ScratchFolder()
        func send(_ change: (inout URLRequest) -> Void) async throws {
            var request: URLRequest = site.request()
            change(&request)
            _ = try await site.client.data(for: request)
        }
        await expectURLError(.badURL) { try await send { $0.url = nil } }
        await expectURLError(.unsupportedURL) { try await send { $0.url = folder.url } }
        await expectURLError(.resourceUnavailable) { try await send { $0.cachePolicy = .returnCacheDataDontLoad } }
        await #expect(throws: RequestError.self) { try await send { $0.httpShouldHandleCookies = false } }
        await #expect(throws: RequestError.self) { try await send { $0.timeoutInterval = .nan } }
        await #expect(throws: RequestError.self) { try await send { $0.setValue("a", forHTTPHeaderField: "Host") } }
        for (name, code) in [("none", URLError.Code.fileDoesNotExist), (".", .fileIsDirectory)] {
            await expectURLError(code) {
                try await site.client.upload(for: site.request("PUT"), fromFile: folder.url.appending(path: name))
            }
        }
        #expect(site.server.connectionCount == 0)
        try await send { $0.cachePolicy = .reloadIgnoringLocalCacheData }
        #expect(site.server.requests.count == 1)
    }
}
