import Foundation
import Pinlatch
import PinlatchOpenSSL
import PinlatchSupport
import PinlatchTestSupport
import PinlatchTesting
import Testing

@Suite struct ResumingTests {
    static let first = Data((0..<1000).map { UInt8($0 % 251) })
    static let second = Data(first.reversed())

    let stage: Stage
    let scratch: ScratchFolder
    let server: TestServer
    /// The replies to come, in order.
    let replies = Locked<[TestResponse]>([])
    var file: URL { scratch.url.appending(path: "file") }
    var names: [String] {
        get throws { try FileManager.default.contentsOfDirectory(atPath: scratch.url.path).sorted() }
    }
    var ranges: [String?] { server.requests.map { $0.header("Range") } }

    init() throws {
        (stage, scratch) = (try Stage(), try ScratchFolder())
        server = try stage.server { [replies] _ in
            replies.withLock { $0.isEmpty ? TestResponse(status: 500) : $0.removeFirst() }
        }
    }

    static func part(_ range: Range<Int>, of body: Data = first, tag: String = "\"1\"", claiming: String? = nil)
        -> TestResponse
    {
        let stated = claiming ?? "bytes \(range.lowerBound)-\(range.upperBound - 1)/\(body.count)"
        return TestResponse(status: 206, headers: ["ETag": tag, "Content-Range": stated], body: Data(body[range]))
    }

    /// Each call has a client of its own, as after a restart.
    private func download(_ answers: TestResponse..., path: String = "/f?s3cret", sha256: Data? = nil) async throws {
        replies.withLock { $0 = answers }
        try await stage.client().download(
            server.url(host: api, path: path), to: file, resuming: true, sha256: sha256?.sha256().hex)
    }

    private func begin(headers: KeyValuePairs<String, String> = ["ETag": "\"1\""], sha256: Data? = nil) async throws {
        try await expectFailure(.connectionLost) {
            try await download(
                TestResponse(headers: headers, body: Self.first).cut(afterBodyBytes: 400), sha256: sha256)
        }
    }

    @Test func itGoesOnFromWhereItWasCut() async throws {
        try scratch.write("file", "old")
        chmod(file.path, 0o640)
        try await begin()
        #expect(try Data(contentsOf: file) == Data("old".utf8) && names.count == 3)
        #expect(
            try !String(contentsOf: file.appendingPathExtension("pinlatch-resume"), encoding: .utf8).contains("s3cret"))
        await #expect(throws: UnexpectedResponse.self) { try await download(TestResponse(status: 503)) }
        try await expectFailure(.connectionLost) { try await download(Self.part(400..<1000).cut(afterBodyBytes: 100)) }
        try await download(Self.part(500..<700), Self.part(700..<1000))
        #expect(ranges == [nil, "bytes=400-", "bytes=400-", "bytes=500-", "bytes=700-"])
        #expect(server.requests.last?.header("If-Range") == "\"1\"")
        #expect(
            try Data(contentsOf: file) == Self.first && names == ["file"]
                && stat.of(file.path)?.st_mode == S_IFREG | 0o640)
    }

    @Test func aFailedCallLeavesAnothersPart() async throws {
        try await begin()
        await #expect(throws: UnexpectedResponse.self) {
            try await download(TestResponse(status: 503), path: "/mistyped")
        }
        try await download(Self.part(400..<1000))
        #expect(try Data(contentsOf: file) == Self.first && ranges == [nil, nil, "bytes=400-"])
    }

    @Test(arguments: [
        part(400..<1000, of: second, tag: "\"2\""), part(300..<1000, of: second),
        part(400..<900, of: second.prefix(900)),
        part(400..<1000, of: second, claiming: "bytes 400-999/*"),
        part(400..<500, of: second, claiming: "bytes 400-999/1000"),
        TestResponse(status: 416),
    ])
    func aPartThatDoesNotFitStartsItAgain(reply: TestResponse) async throws {
        try await begin()
        try await download(reply, TestResponse(body: Self.second))
        #expect(try Data(contentsOf: file) == Self.second && names == ["file"] && ranges == [nil, "bytes=400-", nil])
    }

    @Test func aChangedFileAnotherURLOrAnotherRedirectStartsItAgain() async throws {
        try await begin()
        try await download(TestResponse(body: Self.second.prefix(100)))
        #expect(try Data(contentsOf: file) == Self.second.prefix(100))
        try await begin()
        try await download(TestResponse(body: Self.second), path: "/other")
        #expect(try ranges.last == .some(nil) && Data(contentsOf: file) == Self.second)
        try await begin()
        try await download(
            .redirect(to: "/v2"), Self.part(400..<1000, of: Self.second), TestResponse(body: Self.second))
        #expect(try Data(contentsOf: file) == Self.second)
    }

    @Test func onlyAStrongValidatorCounts() async throws {
        let (earlier, later) = ("Mon, 01 Jan 2024 00:00:00 GMT", "Tue, 02 Jan 2024 00:00:00 GMT")
        for headers: KeyValuePairs<String, String> in [
            [:], ["ETag": "W/\"1\""], ["Last-Modified": later, "Date": later],
        ] {
            try await begin(headers: headers)
            #expect(try names.isEmpty)
        }
        try await begin(headers: ["Last-Modified": earlier, "Date": later])
        try await download(Self.part(400..<1000))
        #expect(try server.requests.last?.header("If-Range") == earlier && Data(contentsOf: file) == Self.first)
    }

    @Test func aHashIsCheckedBeforeTheFileGetsItsName() async throws {
        try await begin(headers: [:], sha256: Self.first)
        try await download(Self.part(400..<1000, of: Self.second), TestResponse(body: Self.first), sha256: Self.first)
        #expect(try ranges == [nil, "bytes=400-", nil] && Data(contentsOf: file) == Self.first)
        for resuming in [true, false] {
            replies.withLock { $0 = [TestResponse(body: Self.second)] }
            let error = await #expect(throws: UnexpectedResponse.self) {
                try await stage.client().download(
                    server.url(host: api), to: file, resuming: resuming, sha256: Self.first.sha256().hex)
            }
            #expect(try error?.code == .digest && Data(contentsOf: file) == Self.first && names == ["file"])
        }
        await #expect(throws: RequestError.self) {
            try await stage.client().download(server.url(), to: file, sha256: "abc")
        }
    }

    @Test func bytesThatWereNotSyncedBeforeAPowerCutAreAskedForAgain() async throws {
        try await begin()
        let record = file.appendingPathExtension("pinlatch-resume")
        var fields = try #require(JSONSerialization.jsonObject(with: Data(contentsOf: record)) as? [String: Any])
        fields.merge(["boot": "AAAA", "synced": 100]) { $1 }
        try JSONSerialization.data(withJSONObject: fields).write(to: record)
        try await download(Self.part(100..<1000))
        #expect(try ranges.last == "bytes=100-" && Data(contentsOf: file) == Self.first)
    }

    @Test func aSecondDownloadIsRefusedAndARefusedPeersBytesAreDropped() async throws {
        let (gate, client) = (try ReplyGate(), try stage.client())
        replies.withLock {
            $0 = [TestResponse(headers: ["ETag": "\"1\""], body: Self.first).held(by: gate, afterBodyBytes: 400)]
        }
        let running = Task { try await client.download(server.url(host: api), to: file, resuming: true) }
        for _ in 1...3000 where stat.of(file.path + ".pinlatch-part")?.st_size != 400 {
            try await Task.sleep(for: .milliseconds(10))
        }
        #expect(await #expect(throws: DownloadError.self) { try await download() }?.code == .EBUSY)
        try client.replacePolicy(.pinning(.stranger()))
        try await expectRefusal(.pinMismatch) { try await running.value }
        #expect(try names.isEmpty)
    }

    @Test func aRangeOfOnesOwnNeverReplacesAFileWithItsTail() async throws {
        let request = try PinnedRequest(server.url(host: api), headers: ["Range": "bytes=400-"])
        replies.withLock { $0 = [Self.part(400..<1000), Self.part(400..<1000)] }
        try scratch.write("file", Self.first.prefix(400))
        await #expect(throws: RequestError.self) { try await stage.client().download(request, to: file) }
        #expect(try Data(contentsOf: file) == Self.first.prefix(400))
        let new = try await stage.client().download(request, to: scratch.url.appending(path: "new")).body
        #expect(try Data(contentsOf: new) == Self.first[400...])
    }
}
