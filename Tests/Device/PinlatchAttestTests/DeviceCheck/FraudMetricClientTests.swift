import Foundation
import PinlatchAttest
import PinlatchTesting
import Testing

struct FraudMetricClientTests {
    @Test func eachOrdinaryReplyHasItsOutcome() async throws {
        let apple = try await LoopbackApple()
        let wrapped: Data = LoopbackApple.refreshed.base64EncodedData(options: .lineLength64Characters)
        let cases: [([TestResponse], ReceiptRefresh.Outcome)] = [
            ([], .refreshed), ([TestResponse(body: wrapped)], .refreshed), ([TestResponse(status: 304)], .tooEarly),
            ([TestResponse(status: 404, text: "No Data Found")], .noData),
            ([TestResponse(status: 503), TestResponse(status: 401)], .refreshed),
        ]
        for (script, outcome) in cases {
            apple.script(script)
            let answer: ReceiptRefresh = try await apple.fraudMetric().refresh(receipt: LoopbackApple.receipt)
            #expect(answer.outcome == outcome)
            #expect(answer.receipt == (outcome == .refreshed ? LoopbackApple.refreshed : nil))
        }
    }

    @Test func anyOtherReplyIsAnError() async throws {
        let apple = try await LoopbackApple()
        let client: FraudMetricClient = try apple.fraudMetric()
        #expect(try await LoopbackApple.failure { _ = try await client.refresh(receipt: Data()) }?.code == .badRequest)
        #expect(apple.server.requests.isEmpty)
        let cases: [(Int, String, DeviceCheckError.Code)] = [
            (200, "", .badReply), (200, "<html>", .badReply), (200, "Done", .badReply), (200, "MIA!", .badReply),
            (400, "Incorrect Environment", .wrongEnvironment), (400, "Bad Payload", .badRequest),
            (401, "", .unauthorized), (429, "", .rateLimited), (500, "", .unavailable),
        ]
        for (status, text, code) in cases {
            apple.script(Array(repeating: TestResponse(status: status, text: text), count: 3))
            let error: DeviceCheckError? = try await LoopbackApple.failure {
                _ = try await client.refresh(receipt: LoopbackApple.receipt)
            }
            #expect(error?.code == code && error?.status == status, "\(status) \(text)")
        }
    }
}
