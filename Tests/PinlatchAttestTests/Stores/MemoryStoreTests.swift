import Foundation
import PinlatchAttest
import Testing

struct MemoryStoreTests {
    @Test func aNonceIsSpentOnce() {
        let store: MemoryAttestationStore = MemoryAttestationStore()
        #expect(store.spendNonce(id: Data([1]), expiry: .distantFuture))
        #expect(!store.spendNonce(id: Data([1]), expiry: .distantFuture))
    }
}
