import Foundation
import Pinlatch
import PinlatchSupport
import PinlatchTesting
import Testing

@Suite struct LateChunkTests {
    /// A task holds the engine's thread, which then learns of the chunk and of the loss in one turn.
    @Test(arguments: [false, true])
    func aChunkThatComesAsTheConnectionEndsDoesNotHideTheLoss(allowsHTTP2: Bool) async throws {
        let stage = try Stage()
        let dying = try TestServer(identity: stage.identity, allowsHTTP2: allowsHTTP2)
        let bystander: TestServer = try stage.server()
        let client: PinnedClient = try stage.client()
        let (chunks, feed) = AsyncStream<Data>.makeStream()
        let (steps, step) = AsyncStream<Void>.makeStream()
        var stepper: AsyncStream<Void>.Iterator = steps.makeAsyncIterator()
        // An empty chunk is asked for once the one before it has been handed over.
        let body: RequestBody = .stream(
            chunks.map { (chunk: Data) -> Data in
                if chunk.isEmpty { step.yield() }
                return chunk
            })
        let upload = Task<PinnedResponse, any Error> { try await client.post(dying.url(host: api), body: body) }
        try await dying.waitForReceivedBytes(1)
        try await client.expectReaches(bystander)

        let release = DispatchSemaphore(value: 0)
        let hold: @Sendable () -> Bool = { release.wait(timeout: .now() + 60) == .success }
        let holder = Task(executorPreference: client.taskExecutor) {
            step.yield()
            return hold()
        }
        _ = await stepper.next()
        dying.stop()
        try await dying.waitUntilIdle()
        feed.yield(Data([1]))
        feed.yield(Data())
        _ = await stepper.next()
        release.signal()

        try await expectFailure(.connectionLost) { try await upload.value }
        #expect(await holder.value)
    }
}
