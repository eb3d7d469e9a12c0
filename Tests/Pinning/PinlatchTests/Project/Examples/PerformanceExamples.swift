import Foundation
import Pinlatch

/// docs/performance.md.
private func oneAfterAnother(client: PinnedClient, pages: [URL]) async throws {
    try await withTaskExecutorPreference(client.taskExecutor) {
        for page in pages { print(try await client.get(page).status) }
    }
}
