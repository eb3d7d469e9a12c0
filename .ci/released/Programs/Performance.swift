// The programs of docs/performance.md.

import Foundation
import Pinlatch

func program1(client: PinnedClient, pages: [URL]) async throws {
    try await withTaskExecutorPreference(client.taskExecutor) {
        for page in pages { print(try await client.get(page).status) }
    }
}
