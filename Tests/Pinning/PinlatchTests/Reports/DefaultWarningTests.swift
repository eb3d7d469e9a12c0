import Foundation
import Pinlatch
import Testing

struct DefaultWarningTests {
    @Test(arguments: [
        (TrustEvent.Kind.pinsExpired, true), (.reportOnlyFailure, true), (.staleLogList, true), (.updateRejected, true),
        (.updateExpired, true), (.updateNotStored, true), (.accepted, false), (.refused, false), (.updateTaken, false),
    ])
    func eachWeakeningIsSaidOnceForAHost(kind: TrustEvent.Kind, isSaid: Bool) throws {
        var ledger = WarningLedger()
        let lines = try [(api, "a"), (api, "a"), (other, "a"), (api, "b")].map {
            ledger.line(for: TrustEvent(kind, host: try HostName($0), message: $1))
        }
        #expect(lines.map { $0 != nil } == [isSaid, false, isSaid, isSaid])
        #expect(lines[0] == (isSaid ? "Pinlatch: warning: \(kind): a\n" : nil))
    }

    @Test func aFloodSilencesNothingNew() throws {
        var ledger = WarningLedger()
        let host = try HostName(api)
        let lines = (0...WarningLedger.capacity).map {
            ledger.line(for: TrustEvent(.pinsExpired, host: host, message: "\($0)"))
        }
        #expect(!lines.contains(nil))
    }

    #if compiler(>=6.2)
        @Test func aClientWithNoHandlerWritesToStandardError() async throws {
            let result = try await #require(processExitsWith: .success, observing: [\.standardErrorContent]) {
                let stage = try Stage()
                let server = try stage.server()
                _ = try await stage.client(.pinning(.stranger(), reportOnly: true)).get(server.url(host: api))
                FileHandle.standardError.write(Data("no handler\n".utf8))
                for _ in 1...2 {
                    let client = try stage.client(.pinning(.stranger(), reportOnly: true)) {
                        $0.onEvent = ClientConfiguration().onEvent
                    }
                    _ = try await client.get(server.url(host: api))
                }
                let ended = try TransportPolicy.pinning(
                    Pin(key: stage.identity.key.hash, window: ValidityWindow(notAfter: Date() - 60)), expiry: .unpin)
                try TrustEvaluator(policy: ended, roots: TrustRoots([stage.root.certificate]))
                    .evaluate(stage.identity.chain, for: HostName(api))
            }
            let lines = String(decoding: result.standardErrorContent, as: UTF8.self).split(separator: "\n")
            let kinds = lines.map { $0.split(separator: ": ").prefix(3).joined(separator: " ") }
            #expect(kinds == ["no handler", "Pinlatch warning report-only-failure", "Pinlatch warning pins-expired"])
        }
    #endif
}
