import Foundation
import PinlatchFoundation
import PinlatchTestSupport
import PinlatchTesting
import Testing

struct URLSessionShapeTests {
    @Test func dataComesWithAnHTTPURLResponse() async throws {
        let site = try Site {
            $0.path == "/"
                ? .redirect(to: "/end")
                : TestResponse(
                    status: 404, headers: ["Content-Type": "text/plain; charset=utf-8", "Via": "a", "VIA": "b"],
                    text: "gone")
        }
        let (data, response): (Data, URLResponse) = try await site.client.data(from: site.url)
        let http: HTTPURLResponse = try #require(response as? HTTPURLResponse)
        #expect(data == Data("gone".utf8) && http.statusCode == 404 && http.url?.path == "/end")
        #expect(http.mimeType == "text/plain" && http.textEncodingName == "utf-8" && http.expectedContentLength == 4)
        #expect(http.value(forHTTPHeaderField: "via") == "a, b")
    }

    @Test(arguments: ["", ";", "=", "\"", "a;b", ";=;\"\\", "a; filename=", "a; charset=\"", "é;\u{301}=/"])
    func oddFieldsThatFoundationParsesDoNotTrap(value: String) async throws {
        let site = try Site { _ in TestResponse(headers: ["Content-Type": value, "Content-Disposition": value]) }
        #expect(try await (site.client.data(from: site.url).1 as? HTTPURLResponse)?.statusCode == 200)
    }

    @Test func eachKindOfBodyIsSent() async throws {
        let site = try Site()
        let folder = try ScratchFolder()
        let large = String(repeating: "stream", count: 50_000)
        var request: URLRequest = site.request("POST")
        request.httpBody = Data("own".utf8)
        _ = try await site.client.data(for: request)
        request.setValue("a/b", forHTTPHeaderField: "Content-Type")
        _ = try await site.client.upload(for: request, from: Data("data".utf8))
        _ = try await site.client.upload(for: request, fromFile: folder.write("file", "file"))
        request.httpBodyStream = InputStream(data: Data(large.utf8))
        _ = try await site.client.data(for: request)
        request.httpBodyStream = InputStream(data: Data("sized".utf8))
        request.setValue("5", forHTTPHeaderField: "Content-Length")
        _ = try await site.client.data(for: request)

        let sent: [ReceivedRequest] = site.server.requests
        #expect(sent.map(\.text) == ["own", "data", "file", large, "sized"])
        #expect(sent.map { $0.header("Content-Length") } == ["3", "4", "4", nil, "5"])
        #expect(sent.prefix(2).map { $0.header("Content-Type") } == ["application/x-www-form-urlencoded", "a/b"])
        await expectURLError(.requestBodyStreamExhausted) { try await site.client.data(for: request) }
    }

    @Test func aDownloadIsAPrivateFileWhateverTheStatus() async throws {
        let site = try Site { _ in TestResponse(status: 404, text: "gone") }
        let (file, response): (URL, URLResponse) = try await site.client.download(from: site.url)
        defer { try? FileManager.default.removeItem(at: file) }
        #expect(try Data(contentsOf: file) == Data("gone".utf8) && (response as? HTTPURLResponse)?.statusCode == 404)
        #expect(try FileManager.default.attributesOfItem(atPath: file.path)[.posixPermissions] as? Int == 0o600)
    }

    @Test func bytesArriveBeforeTheBodyEnds() async throws {
        let gate = try ReplyGate()
        let body = Data((0..<200_000).lazy.map { UInt8($0 % 251) })
        let site = try Site { _ in TestResponse(body: body).held(by: gate, afterBytes: 1000) }
        var received: [UInt8] = []
        for try await byte in try await site.client.bytes(from: site.url).0 {
            if received.isEmpty { gate.open() }
            received.append(byte)
        }
        #expect(Data(received) == body)
    }

    @Test(arguments: [
        ("a\nb\r\nc\rd", ["a", "b", "c", "d"]), ("é\r\n\r\n\nb\n", ["é", "", "", "b"]), ("\r\r\n", ["", ""]), ("", []),
    ])
    func linesEndInLFOrCROrBoth(text: String, expected: [String]) async throws {
        let site = try Site { _ in TestResponse(text: text) }
        let all: ResponseLines = try await site.client.bytes(from: site.url).0.lines(keepingEmpty: true)
        #expect(try await all.reduce([]) { $0 + [$1] } == expected)
        let filled: ResponseLines = try await site.client.bytes(from: site.url).0.lines
        #expect(try await filled.reduce([]) { $0 + [$1] } == expected.filter { !$0.isEmpty })
    }

    @Test func aLineHasALimit() async throws {
        let site = try Site { _ in TestResponse(text: "1234\n12345\n") }
        var lines: ResponseLines.AsyncIterator = try await site.client.bytes(from: site.url).0.lines(maximumLength: 4)
            .makeAsyncIterator()
        #expect(try await lines.next() == "1234")
        for _ in 1...2 { await expectURLError(.dataLengthExceedsMaximum) { try await lines.next() } }
    }
}
