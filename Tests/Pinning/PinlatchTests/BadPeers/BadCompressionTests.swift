import Foundation
import Pinlatch
import PinlatchTestSupport
import PinlatchTesting
import Testing

@Suite(.enabled(if: Program.named("gzip").isUsable)) struct BadCompressionTests {
    static let collecting: [CallStyle] = CallStyle.all.filter { !$0.streams }
    let stage: Stage
    let plain: Data = TestResponse.generatedBytes(in: 0..<200_000)

    init() throws { stage = try Stage() }

    func gzip(_ data: Data) async throws -> Data { try await Program.named("gzip").output(["-c"], input: data) }

    func fetch(_ body: Data, _ style: CallStyle, limit: Int = 1 << 20) async throws -> Data {
        let server = try style.server(on: stage) { _ in TestResponse(headers: ["Content-Encoding": "gzip"], body: body)
        }
        return try await style.get(server, with: stage.client { $0.maximumBodySize = limit })
    }

    @Test(arguments: collecting)
    func theLimitCountsDecompressedBytes(style: CallStyle) async throws {
        let packed = try await gzip(plain)
        #expect(packed.count < plain.count / 10)
        #expect(try await fetch(packed, style, limit: plain.count) == plain)
        try await expectFailure(.bodyTooLarge) { try await fetch(packed, style, limit: plain.count - 1) }
    }

    @Test(arguments: CallStyle.all)
    func aBombIsStoppedOrNeverOpened(style: CallStyle) async throws {
        let bomb = try await gzip(Data(count: 16 << 20))
        if style.streams {
            #expect(try await fetch(bomb, style) == bomb)
        } else {
            try await expectFailure(.bodyTooLarge) { try await fetch(bomb, style) }
        }
    }

    @Test(arguments: collecting)
    func aWrongChecksumIsAnError(style: CallStyle) async throws {
        var packed = try await gzip(plain)
        packed[packed.endIndex - 8] ^= 1
        try await expectFailure(.badResponse) { try await fetch(packed, style) }
    }
}
