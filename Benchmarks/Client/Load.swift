import FoundationEssentials
import Pinlatch

/// Requests for one URL. Each reply is checked, so that a fast failure can't pass for speed.
struct Load: Sendable {
    let client: PinnedClient
    let url: URL
    let size: Int

    func request(tasks: Int, each: Int, on executor: (any TaskExecutor)?) async throws {
        try await withThrowingDiscardingTaskGroup { group in
            for _ in 0..<tasks {
                // Even a preference of nil makes the runtime take a lock at each async call.
                if let executor {
                    group.addTask(executorPreference: executor) { try await request(times: each) }
                } else {
                    group.addTask { try await request(times: each) }
                }
            }
        }
    }

    private func request(times: Int) async throws {
        for _ in 0..<times {
            let response: PinnedResponse = try await client.get(url)
            try check(status: response.status, count: response.body.count)
        }
    }

    func download() async throws {
        let response: StreamedResponse = try await client.stream(PinnedRequest(url))
        var count: Int = 0
        for try await chunk in response.body { count += chunk.count }
        try check(status: response.status, count: count)
    }

    private func check(status: Int, count: Int) throws {
        guard status == 200, count == size else { throw Bench.Failure(description: "status \(status), \(count) bytes") }
    }
}
