import FoundationEssentials
import PinlatchSupport

extension StoreContract {
    static let spending: [Self] = [
        Self("a challenge is spent once") { trial in
            let store: any AttestationStore = trial.store
            try await store.addChallenge(id: trial.one, state: trial.two, expiry: trial.time)
            try await store.addChallenge(id: trial.two, state: Data(), expiry: trial.time - 1e8)
            let first: (state: Data, expiry: Date)? = try await store.spendChallenge(id: trial.one)
            try trial.require(first?.state == trial.two && first?.expiry == trial.time, else: "it came back changed")
            try await trial.require(store.spendChallenge(id: trial.one) == nil, else: "it came back twice")
            try await trial.require(store.spendChallenge(id: Data()) == nil, else: "an unknown one was found")
            try await trial.require(
                store.spendChallenge(id: trial.two)?.state == Data(), else: "an expired or empty one was lost")
        },
        Self("a nonce is spent once, and keeps its first expiry") { trial in
            for id in [trial.one, trial.two, Data()] {
                try await trial.require(
                    trial.store.spendNonce(id: id, expiry: trial.time), else: "a new one was refused")
                try await trial.require(
                    !trial.store.spendNonce(id: id, expiry: trial.time - 60), else: "it passed twice")
            }
            try await trial.store.prune(before: trial.time - 1)
            try await trial.require(
                !trial.store.spendNonce(id: trial.one, expiry: trial.time), else: "a replay shortened its life")
        },
        Self("a counter is spent once, within its window") { trial in
            var key: EnrolledKey = try await trial.key("k")
            key.counter = 5
            try await trial.bind(key)
            var window = CounterWindow(highest: 5)
            let counters: [UInt32] = [
                0, 4, 5, 9, 7, 7, 5, 6, 9, 72, 8, 8, 136, 72, 71, 73, 201, 136, 137, 1000, 936, 935, .max, .max,
                .max - 64, .max - 65, 0,
            ]
            for counter in counters {
                let isDue: Bool = window.spend(counter)
                try await trial.require(
                    trial.store.spendCounter(counter, ofKey: "k") == isDue,
                    else: "\(counter) was \(isDue ? "refused" : "taken")")
                try await trial.require(
                    trial.store.key(id: "k")?.counter == window.highest, else: "`counter` is not the highest")
            }
            _ = try await trial.store.revoke(key: "k")
            try await trial.require(!trial.store.spendCounter(.max - 1, ofKey: "k"), else: "a revoked key's was taken")
        },
        Self("pruning takes only what has expired") { trial in
            let store: any AttestationStore = trial.store
            try await trial.bind(trial.key("k"))
            for (id, expiry) in [(trial.one, trial.time - 0.125), (trial.two, trial.time)] {
                try await store.addChallenge(id: id, state: id, expiry: expiry)
                _ = try await store.spendNonce(id: id, expiry: expiry)
            }
            try await store.prune(before: trial.time)
            // A store may also refuse a date that is no number.
            try? await store.prune(before: Date(timeIntervalSince1970: .nan))
            try await trial.require(store.spendChallenge(id: trial.one) == nil, else: "an expired challenge stayed")
            try await trial.require(store.spendChallenge(id: trial.two) != nil, else: "a live challenge went")
            try await trial.require(
                store.spendNonce(id: trial.one, expiry: trial.time), else: "an expired nonce stayed")
            try await trial.require(!store.spendNonce(id: trial.two, expiry: trial.time), else: "a live nonce went")
            try await store.prune(before: trial.time + 1e9)
            try await trial.require(store.key(id: "k") != nil, else: "a key went")
        },
        Self("of many calls at once, one wins") { trial in
            let key: EnrolledKey = try await trial.key("k")
            try await trial.store.addChallenge(id: trial.one, state: trial.one, expiry: trial.time)
            let races: KeyValuePairs<String, @Sendable () async throws -> Bool> = [
                "nonce": { try await trial.store.spendNonce(id: trial.one, expiry: trial.time) },
                "challenge": { try await trial.store.spendChallenge(id: trial.one) != nil },
                "key": { try await trial.store.bind(key) },
                "counter": { try await trial.store.spendCounter(9, ofKey: "k") },
                "lower counter": { try await trial.store.spendCounter(3, ofKey: "k") },
            ]
            for (name, attempt) in races {
                let wins: Int = try await withThrowingTaskGroup(of: Bool.self) { group in
                    for _ in 0..<100 { group.addTask(operation: attempt) }
                    return try await group.reduce(0) { $0 + ($1 ? 1 : 0) }
                }
                try trial.require(wins == 1, else: "\(wins) won a \(name)")
            }
        },
    ]

    static let keys: [Self] = [
        Self("a key comes back as it was given") { trial in
            let store: any AttestationStore = trial.store
            let bare: EnrolledKey = try await trial.key("bare")
            let full = EnrolledKey(
                id: "007", account: "ann", kind: EnrolledKey.Kind(rawValue: "later"),
                publicKey: try await trial.key("").publicKey,
                device: "", enrolledAt: Date(timeIntervalSinceReferenceDate: -0.0), counter: .max, receipt: Data(),
                isRevoked: true)
            for key in [bare, full, try await trial.key("other", account: "bob")] {
                try await trial.bind(key)
                try await trial.require(store.key(id: key.id) == key, else: "\(key.id) was changed")
            }
            try await trial.require(
                Set(store.keys(ofAccount: "ann")) == [full, bare], else: "an account's list is wrong")
            try await trial.require(store.keys(ofDevice: "") == [full], else: "a device's list is wrong")
            try await trial.require(store.keys(ofDevice: "ann").isEmpty, else: "an unknown device has keys")
            try await trial.require(store.key(id: "7") == nil, else: "an ID was read as a number")
        },
        Self("an ID and a public key are each bound once, even if revoked") { trial in
            var key: EnrolledKey = try await trial.bind(trial.key("k"))
            let sameID: EnrolledKey = try await trial.key("k", account: "bob")
            let samePoint: EnrolledKey = try await trial.key("l", account: "bob", sharing: key)
            for _ in 0..<2 {
                for rival in [key, sameID, samePoint] {
                    try await trial.require(!trial.store.bind(rival), else: "a rival was bound")
                }
                try await trial.require(trial.store.key(id: "k") == key, else: "the key is not as it should be")
                try await trial.require(trial.store.revoke(key: "k"), else: "it was not found for revoking")
                key.isRevoked = true
            }
            // The refusals have taken neither the ID nor the public key that was free.
            try await trial.bind(trial.key("l", sharing: sameID))
        },
        Self("names are compared by their bytes") { trial in
            for name in ["\u{e9}", "e\u{301}", "e", "E", "e ", "e\0", "e\0f", "%", "' OR ''='", ""] {
                let fault: String = "\"\(name.printable)\" was taken for another"
                try await trial.require(trial.store.bind(trial.key(name, account: name)), else: fault)
                try await trial.require(
                    trial.store.keys(ofAccount: name).map { Array($0.id.utf8) } == [Array(name.utf8)], else: fault)
                try await trial.require(trial.store.bits(ofDevice: name) == nil, else: fault)
                try await trial.require(!trial.store.isRevoked(device: name), else: fault)
                try await trial.store.setBits(ofDevice: name, bit0: true, bit1: nil, month: "2026-01")
                try await trial.store.revoke(device: name)
            }
        },
        Self("a receipt is replaced, and no change makes a key") { trial in
            let store: any AttestationStore = trial.store
            let changes: [Bool] = try await [
                store.setReceipt(ofKey: "k", to: trial.one), store.revoke(key: "k"), store.spendCounter(1, ofKey: "k"),
            ]
            try trial.require(!changes.contains(true), else: "a missing key was changed")
            var key: EnrolledKey = try await trial.bind(trial.key("k"))
            for receipt in [trial.one, trial.two] {
                try await trial.require(store.setReceipt(ofKey: "k", to: receipt), else: "the key was not found")
            }
            key.receipt = trial.two
            try await trial.require(store.key(id: "k") == key, else: "the last receipt was not kept")
        },
    ]

    static let devices: [Self] = [
        Self("a bit that is left out stays") { trial in
            let steps: [(bit0: Bool?, bit1: Bool?, result: DeviceBits)] = [
                (nil, true, DeviceBits(bit0: false, bit1: true, month: "2026-01")),
                (true, nil, DeviceBits(bit0: true, bit1: true, month: "2026-02")),
                (nil, false, DeviceBits(bit0: true, bit1: false, month: "2026-03")),
            ]
            for (bit0, bit1, result) in steps {
                try await trial.store.setBits(ofDevice: "d", bit0: bit0, bit1: bit1, month: result.month)
                try await trial.require(
                    trial.store.bits(ofDevice: "d") == result, else: "those of \(result.month) are wrong")
            }
        },
        Self("a revoked device loses its keys, and gets no more") { trial in
            let store: any AttestationStore = trial.store
            for (id, device) in [("k", "d"), ("l", "d"), ("m", "e")] {
                try await trial.bind(trial.key(id, account: id, device: device))
            }
            for _ in 0..<2 { try await store.revoke(device: "d") }
            try await trial.require(store.isRevoked(device: "d"), else: "it is not marked")
            try await trial.require(
                store.keys(ofDevice: "d").map(\.isRevoked) == [true, true], else: "a key of it is live")
            try await trial.require(store.key(id: "k")?.isRevoked == true, else: "a key of it is live")
            try await trial.require(!store.spendCounter(1, ofKey: "k"), else: "a counter of it was taken")
            try await trial.require(!store.bind(trial.key("n", device: "d")), else: "it got a new key")
            try await trial.require(store.key(id: "m")?.isRevoked == false, else: "another device's key was revoked")
            try await trial.bind(trial.key("n", device: "e"))
        },
    ]
}
