// The programs of docs/attestation-store.md.

import Foundation
import PinlatchAttest

func program1(storeURL: URL) async throws {
    let store = try await SQLiteAttestationStore(at: storeURL)
    for key in try await store.keys(ofAccount: "ann") {
        _ = try await store.revoke(key: key.id)
    }
}
