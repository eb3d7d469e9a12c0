import Foundation
import Pinlatch
import PinlatchSupport
import PinlatchTesting
import Testing

@Suite struct TaskExecutorTests {
    @Test func aTaskRunsOnTheClientsThreadAndIsHeldToThePolicy() async throws {
        let stage = try Stage()
        let server: TestServer = try stage.server()
        let engineThread = Locked<pthread_t?>(nil)
        let client: PinnedClient = try stage.client {
            let now = $0.now
            // The last look at the clock is the gate's.
            $0.now = {
                engineThread.withLock { $0 = pthread_self() }
                return now()
            }
        }
        let taskThread: pthread_t = try await Task(executorPreference: client.taskExecutor) {
            try await client.expectReaches(server)
            return pthread_self()
        }.value
        #expect(taskThread == engineThread.current)

        try client.replacePolicy(.pinning(.stranger()))
        try await withTaskExecutorPreference(client.taskExecutor) {
            _ = try await client.expectRefuses(server, .pinMismatch)
        }
    }

    @Test(.timeLimit(.minutes(5))) func aTaskOutlivesTheClient() async throws {
        let executor: any TaskExecutor = try PinnedClient().taskExecutor
        let turns: Int = await Task(executorPreference: executor) {
            var turns: Int = 0
            for _ in 0..<1000 {
                await Task.yield()
                turns += 1
            }
            return turns
        }.value
        #expect(turns == 1000)
    }
}
