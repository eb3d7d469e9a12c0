import Foundation
import Pinlatch
import PinlatchSupport
import PinlatchTestSupport
import PinlatchTesting
import Testing

struct DownloadTests {
    private static let old: Data = .init("old".utf8)
    private static var payload: Data { TestResponse.generatedBytes(in: 0..<1_000_003) }

    let stage: Stage
    let folder: ScratchFolder
    let file: URL

    init() throws {
        stage = try Stage()
        folder = try ScratchFolder()
        file = try folder.write("a file", Self.old)
    }

    private var names: [String] { get throws { try FileManager.default.contentsOfDirectory(atPath: folder.url.path) } }

    private func download(_ reply: TestResponse, to destination: URL? = nil) async throws -> ReceivedResponse<URL> {
        let server: TestServer = try stage.server { _ in reply }
        defer { server.stop() }
        return try await stage.client().download(server.url(host: api), to: destination ?? file)
    }

    private func expectUntouched(sourceLocation: SourceLocation = #_sourceLocation) throws {
        #expect(try Data(contentsOf: file) == Self.old && names == ["a file"], sourceLocation: sourceLocation)
    }

    @Test(arguments: [0o600, 0o666, 0o755] as [mode_t])
    func aWholeBodyReplacesTheFileAndKeepsItsMode(mode: mode_t) async throws {
        chmod(file.path, mode)
        let response: ReceivedResponse<URL> = try await download(TestResponse(body: Self.payload))
        #expect(response.body == file && response.status == 200)
        #expect(try Data(contentsOf: file) == Self.payload && names == ["a file"])
        #expect(stat.of(file.path).map { $0.st_mode & 0o777 } == mode)
    }

    @Test func aLinkStaysAndItsFileIsReplaced() async throws {
        let link: URL = folder.url.appending(path: "link")
        try FileManager.default.createSymbolicLink(at: link, withDestinationURL: file)
        _ = try await download(TestResponse(), to: link)
        #expect(try Data(readingFile: file).isEmpty)
        #expect(try FileManager.default.destinationOfSymbolicLink(atPath: link.path) == file.path)
    }

    @Test func aCutBodyChangesNothing() async throws {
        try await expectFailure(.connectionLost) {
            try await download(.raw(Data("HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\npart".utf8)))
        }
        try expectUntouched()
    }

    @Test(arguments: [204, 205, 206, 304, 404, 500])
    func anotherStatusChangesNothing(status: Int) async throws {
        let error: UnexpectedResponse = try await #require(throws: UnexpectedResponse.self) {
            try await download(TestResponse(status: status, text: "sorry"))
        }
        #expect(error.code == .status && error.status == status && error.serverText == (status >= 400 ? "sorry" : ""))
        try expectUntouched()
    }

    @Test func theCallerCanAcceptAnotherStatusOrAskForAPart() async throws {
        let server: TestServer = try stage.server { TestResponse(status: $0.header("Range") == nil ? 404 : 206) }
        var request = PinnedRequest(try server.url(host: api))
        #expect(try await stage.client().download(request, to: file, accepting: 200..<500).status == 404)
        request.headers["Range"] = "bytes=0-1"
        #expect(try await stage.client().download(request, to: file).status == 206)
    }

    @Test func aRefusalChangesNothing() async throws {
        let server: TestServer = try stage.server()
        try await expectRefusal(.pinMismatch) {
            try await stage.client(.pinning(.stranger())).download(server.url(host: api), to: file)
        }
        try expectUntouched()
    }

    @Test(
        arguments: [("none/file", .ENOENT), (".", .EISDIR), ("new/", .EISDIR), ("a file/x", .ENOTDIR)]
            as [(String, POSIXErrorCode)])
    func aBadPlaceFailsBeforeAnyConnection(path: String, code: POSIXErrorCode) async throws {
        let server: TestServer = try stage.server()
        let error: DownloadError = try await #require(throws: DownloadError.self) {
            try await stage.client().download(server.url(host: api), to: folder.url.appending(path: path))
        }
        #expect(error.code == code && server.connectionCount == 0)
    }

    @Test(.timeLimit(.minutes(1))) func cancellingMidwayLeavesNothing() async throws {
        let gate = try ReplyGate()
        let server: TestServer = try stage.server { _ in
            TestResponse(body: Self.payload).held(by: gate, afterBytes: 100_000)
        }
        let task = Task<ReceivedResponse<URL>, any Error> {
            try await stage.client().download(server.url(host: api), to: file)
        }
        // The draft's creation gives no event.
        while try names.count < 2 { try await Task.sleep(for: .milliseconds(5)) }
        task.cancel()
        await #expect(throws: CancellationError.self) { try await task.value }
        try expectUntouched()
        try await server.waitUntilIdle()
    }

    @Test func aChosenModeReplacesTheOldOne() async throws {
        try await AtomicFile(file.path, mode: 0o400).replace(with: Self.payload)
        #expect(try Data(contentsOf: file) == Self.payload && stat.of(file.path).map { $0.st_mode & 0o777 } == 0o400)
    }

    @Test(.timeLimit(.minutes(1))) func cancellingDoesNotWaitForABlockedCall() async throws {
        let (started, signal) = AsyncStream<Void>.makeStream()
        let disk = DispatchSemaphore(value: 0)
        defer { disk.signal() }
        let task = Task<Void, any Error> {
            try await BlockingQueue().run {
                signal.finish()
                disk.wait()
            }
        }
        for await _ in started {}
        task.cancel()
        await #expect(throws: CancellationError.self) { try await task.value }
    }
}
