import Foundation
import Pinlatch
import PinlatchTesting
import Testing

@Suite struct FramingTests {
    @Test(arguments: [
        ("4\r\nContent-Length: 4", true), ("10\r\nContent-Length: 4", false), ("99999999999999999999", false),
    ])
    func aLengthMustBeOneReadableNumber(length: String, isValid: Bool) async throws {
        let stage = try Stage()
        let server = try stage.server { _ in .raw(Data("HTTP/1.1 200 OK\r\nContent-Length: \(length)\r\n\r\nabcd".utf8))
        }
        if isValid {
            #expect(try await stage.client().get(server.url(host: api)).body.count == 4)
        } else {
            try await expectFailure(.badResponse) { try await stage.client().get(server.url(host: api)) }
        }
    }

    @Test func aRequestBehindStalledStreamsRunsIntoTheIdleLimit() async throws {
        let stage = try Stage()
        let server = try stage.server { _ in TestResponse(body: Data(count: 4_000_000)) }
        let client = try stage.client { $0.maximumConnectionsPerHost = 1 }
        var request = PinnedRequest(try server.url(host: api))
        let unread = try await client.stream(request)
        request.timeouts = TimeLimits(idle: .milliseconds(200))
        #expect(
            try await expectFailure(.timedOut) { try await client.stream(request) }.reason.contains(
                "maximumConnectionsPerHost"))
        #expect(try await unread.body.collect(upTo: .max).count == 4_000_000)
    }

    @Test func aRefusalAfterAFirstAttemptSaysSo() async throws {
        let stage = try Stage()
        let gate = try ReplyGate()
        let server = try stage.server { $0.method == "PUT" ? .hangUp.held(by: gate) : .ok }
        let client = try stage.client()
        try await client.expectReaches(server)
        let put = Task { try await client.send(PinnedRequest(server.url(host: api), method: .put)) }
        try await server.waitForRequests(2)
        try server.replaceIdentity(.selfSigned(for: api))
        gate.open()
        #expect(
            try await expectRefusal(.untrustedChain) { try await put.value }.description.contains(
                "a first attempt had gone out"))
    }
}
