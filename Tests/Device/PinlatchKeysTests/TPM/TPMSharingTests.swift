#if TPM
    import Foundation
    import PinlatchKeys
    import PinlatchTestSupport
    import Testing

    @Suite(.enabled(if: TPMStage.isUsable)) struct TPMSharingTests {
        /// A second name for the TPM has a lock of its own, as another process would.
        @Test func manyCallsFromTwoSidesShareThreeSlots() async throws {
            let stage = try await TPMStage()
            try await withThrowingTaskGroup(of: Void.self) { group in
                for index in 0..<8 {
                    group.addTask {
                        let device: TPMDevice = index < 4 ? stage.device : TPMDevice(tcti: stage.tpm.tcti)
                        let key: DeviceKey = try await .generate(
                            in: .tpm(device), pin: index % 2 == 0 ? nil : SecretBytes("\(index)"))
                        async let first: Void = TPMStage.expectSigns(key)
                        async let second: Void = TPMStage.expectSigns(key)
                        _ = try await (first, second)
                    }
                }
                try await group.waitForAll()
            }
            #expect(try await stage.handles() == "")
            #expect(try await stage.device.status().failedTries == 0)
        }

        @Test func slotsThatAnotherProgramLeftAreNamedAndLeftAlone() async throws {
            let stage = try await TPMStage()
            let key: DeviceKey = try await stage.generate()
            for _ in 1...2 { try await stage.tool("createprimary", "-C o -G ecc") }
            let theirs: String = try await stage.handles()
            let (tried, event): (AsyncStream<Void>, AsyncStream<Void>.Continuation) = AsyncStream.makeStream()
            stage.tap.onNext(.loadContext) { _ in event.finish() }
            let refused = Task<Void, Never> {
                await TPMStage.expectRefusal(.tpm, saying: "slots") { try await key.signature(for: Data()) }
                event.finish()
            }
            for await _ in tried {}
            // A call that needs no slot has its turn between two tries.
            _ = try await stage.device.status()
            let triesSoFar: Int = stage.tap.count(of: .loadContext)
            await refused.value
            #expect(triesSoFar < stage.tap.count(of: .loadContext))
            #expect(try await stage.handles() == theirs)
            #expect(!theirs.isEmpty)
            try await stage.tool("flushcontext", "-t")
            try await TPMStage.expectSigns(key)
        }

        @Test func aSlowTPMBlocksNoCooperativeThread() async throws {
            let stage = try await TPMStage()
            let key: DeviceKey = try await stage.generate()
            var waiting: [Task<DeviceKey, any Error>] = []
            try await stage.tap.holdingSignature {
                try await TPMStage.expectSigns(key)
            } meanwhile: {
                // More callers than the pool has threads, each under way before the next.
                for _ in 0...ProcessInfo.processInfo.activeProcessorCount {
                    await withCheckedContinuation { (started: CheckedContinuation<Void, Never>) in
                        waiting.append(
                            Task {
                                started.resume()
                                return try await stage.generate()
                            })
                    }
                }
                try await TPMStage.expectSigns(.generate(in: .software))
                let cancelled = Task<Data, any Error> { try await key.signature(for: Data()) }
                cancelled.cancel()
                await #expect(throws: CancellationError.self) { try await cancelled.value }
            }
            for task in waiting { #expect(try await task.value.publicKey != key.publicKey) }
        }
    }
#endif
