import Foundation
import PinlatchAttest
import Testing

/// What `AttestationStore` promises, of each store.
struct StoreContractTests {
    #if SQLite
        static let kinds: [String] = ["memory", "sqlite"]
    #else
        static let kinds: [String] = ["memory"]
    #endif

    private let file: StoreFile
    private let one: Data = .init([1])
    private let two: Data = .init([1, 0])
    private let time: Date = .init(timeIntervalSinceReferenceDate: 800_000_000.123_456_7)

    init() throws { file = try StoreFile() }

    @Test(arguments: kinds) func aChallengeIsSpentOnce(kind: String) async throws {
        let store: any AttestationStore = try await open(kind)
        try await store.addChallenge(id: one, state: two, expiry: time)
        try await store.addChallenge(id: two, state: Data(), expiry: .distantPast)
        let first: (state: Data, expiry: Date) = try #require(try await store.spendChallenge(id: one))
        #expect(first.state == two && first.expiry == time)
        #expect(try await store.spendChallenge(id: one) == nil)
        #expect(try await store.spendChallenge(id: Data()) == nil)
        #expect(try await store.spendChallenge(id: two)?.state == Data())
    }

    @Test(arguments: kinds) func aNonceIsSpentOnceAndKeepsItsFirstExpiry(kind: String) async throws {
        let store: any AttestationStore = try await open(kind)
        for id in [one, two, Data()] {
            #expect(try await store.spendNonce(id: id, expiry: time))
            #expect(try await !store.spendNonce(id: id, expiry: .distantPast))
        }
        try await store.prune(before: time - 1)
        #expect(try await !store.spendNonce(id: one, expiry: time))
    }

    @Test(arguments: kinds) func aKeyComesBackAsItWasGiven(kind: String) async throws {
        let store: any AttestationStore = try await open(kind)
        let bare: EnrolledKey = try await StoreFile.key("bare")
        let full = EnrolledKey(
            id: "007", account: "ann", kind: EnrolledKey.Kind(rawValue: "later"),
            publicKey: try await StoreFile.key("").publicKey, device: "",
            enrolledAt: Date(timeIntervalSinceReferenceDate: -0.0), counter: .max, receipt: Data(), isRevoked: true)
        for key in [bare, full, try await StoreFile.key("other", account: "bob")] {
            #expect(try await store.bind(key))
            #expect(try await store.key(id: key.id) == key)
        }
        #expect(try await store.keys(ofAccount: "ann").sorted { $0.id < $1.id } == [full, bare])
        #expect(try await store.keys(ofAccount: "cy").isEmpty)
        #expect(try await store.keys(ofDevice: "") == [full])
        #expect(try await store.keys(ofDevice: "ann").isEmpty)
        #expect(try await store.key(id: "7") == nil)
    }

    @Test(arguments: kinds) func anIDAndAPublicKeyAreBoundOnceEvenIfRevoked(kind: String) async throws {
        let store: any AttestationStore = try await open(kind)
        var key: EnrolledKey = try await StoreFile.key("k")
        let sameID: EnrolledKey = try await StoreFile.key("k", account: "bob")
        let samePoint: EnrolledKey = try await StoreFile.key("l", account: "bob", sharing: key)
        #expect(try await store.bind(key))
        for _ in 0..<2 {
            for rival in [key, sameID, samePoint] { #expect(try await !store.bind(rival)) }
            #expect(try await store.key(id: "k") == key)
            #expect(try await store.revoke(key: "k"))
            key.isRevoked = true
        }
        #expect(try await store.keys(ofAccount: "bob").isEmpty)
        // The refusals have taken neither the ID nor the public key that was free.
        #expect(try await store.bind(StoreFile.key("l", sharing: sameID)))
    }

    @Test(arguments: kinds) func namesAreComparedByTheirBytes(kind: String) async throws {
        let store: any AttestationStore = try await open(kind)
        for name in ["\u{e9}", "e\u{301}", "e", "E", "e ", "e\0", "e\0f", "%", "' OR ''='", ""] {
            #expect(try await store.bind(StoreFile.key(name, account: name)))
            #expect(try await store.keys(ofAccount: name).map { Array($0.id.utf8) } == [Array(name.utf8)])
            #expect(try await store.bits(ofDevice: name) == nil)
            try await store.setBits(ofDevice: name, bit0: true, bit1: nil, month: "2026-01")
        }
    }

    @Test(arguments: kinds) func aCounterOnlyRisesAndNotOnceRevoked(kind: String) async throws {
        let store: any AttestationStore = try await open(kind)
        for id in ["k", "l"] { #expect(try await store.bind(StoreFile.key(id))) }
        var raised: [Bool] = []
        for counter: UInt32 in [0, 1, 1, 9, 8, .max, .max] {
            raised.append(try await store.raiseCounter(ofKey: "k", to: counter))
        }
        #expect(raised == [false, true, false, true, false, true, false])
        #expect(try await store.revoke(key: "l"))
        #expect(try await !store.raiseCounter(ofKey: "l", to: 1))
        #expect(try await store.key(id: "k")?.counter == UInt32.max)
        #expect(try await store.key(id: "l")?.counter == 0)
    }

    @Test(arguments: kinds) func aReceiptIsReplacedAndNoChangeMakesAKey(kind: String) async throws {
        let store: any AttestationStore = try await open(kind)
        #expect(try await !store.setReceipt(ofKey: "k", to: one))
        #expect(try await !store.revoke(key: "k"))
        #expect(try await !store.raiseCounter(ofKey: "k", to: 1))
        var key: EnrolledKey = try await StoreFile.key("k")
        #expect(try await store.bind(key))
        for receipt in [one, two] { #expect(try await store.setReceipt(ofKey: "k", to: receipt)) }
        key.receipt = two
        #expect(try await store.key(id: "k") == key)
    }

    @Test(arguments: kinds) func aBitThatIsLeftOutStays(kind: String) async throws {
        let store: any AttestationStore = try await open(kind)
        let steps: [(bit0: Bool?, bit1: Bool?, result: DeviceBits)] = [
            (nil, true, DeviceBits(bit0: false, bit1: true, month: "2026-01")),
            (true, nil, DeviceBits(bit0: true, bit1: true, month: "2026-02")),
            (nil, false, DeviceBits(bit0: true, bit1: false, month: "2026-03")),
        ]
        for step in steps {
            try await store.setBits(ofDevice: "d", bit0: step.bit0, bit1: step.bit1, month: step.result.month)
            #expect(try await store.bits(ofDevice: "d") == step.result)
        }
    }

    @Test(arguments: kinds) func pruningTakesOnlyWhatHasExpired(kind: String) async throws {
        let store: any AttestationStore = try await open(kind)
        #expect(try await store.bind(StoreFile.key("k")))
        for (id, expiry) in [(one, time - 0.001), (two, time)] {
            try await store.addChallenge(id: id, state: id, expiry: expiry)
            #expect(try await store.spendNonce(id: id, expiry: expiry))
        }
        try await store.prune(before: time)
        #expect(try await store.spendChallenge(id: one) == nil)
        #expect(try await store.spendChallenge(id: two) != nil)
        #expect(try await store.spendNonce(id: one, expiry: time))
        #expect(try await !store.spendNonce(id: two, expiry: time))
        try await store.prune(before: .distantFuture)
        #expect(try await store.key(id: "k") != nil)
    }

    @Test(arguments: kinds) func aBrokenClockPrunesNothing(kind: String) async throws {
        let store: any AttestationStore = try await open(kind)
        try await store.addChallenge(id: one, state: one, expiry: time)
        #expect(try await store.spendNonce(id: one, expiry: time))
        // A store may also refuse the date.
        try? await store.prune(before: Date(timeIntervalSince1970: .nan))
        #expect(try await !store.spendNonce(id: one, expiry: time))
        #expect(try await store.spendChallenge(id: one) != nil)
    }

    @Test(arguments: kinds) func ofManyTasksOneWins(kind: String) async throws {
        let store: any AttestationStore = try await open(kind)
        let (id, key): (Data, EnrolledKey) = (one, try await StoreFile.key("k"))
        try await store.addChallenge(id: id, state: id, expiry: time)
        let attempts: [@Sendable () async throws -> Bool] = [
            { try await store.spendNonce(id: id, expiry: .distantFuture) },
            { try await store.spendChallenge(id: id) != nil },
            { try await store.bind(key) },
            { try await store.raiseCounter(ofKey: "k", to: 1) },
        ]
        for attempt in attempts {
            let tasks: [Task<Bool, any Error>] = (0..<100).map { _ in Task { try await attempt() } }
            var wins: Int = 0
            for task in tasks where try await task.value { wins += 1 }
            #expect(wins == 1)
        }
    }

    private func open(_ kind: String) async throws -> any AttestationStore {
        if kind == "memory" { return MemoryAttestationStore() }
        return try await file.open()
    }
}
