#if !SQLite
    import Testing

    struct NotBuiltTests {
        @Test func withoutTheTraitNoStoreIsMade() async throws {
            let store = try Store()
            await expect(.unavailable) { try await store.open() }
            #expect(!store.exists)
        }
    }
#endif
